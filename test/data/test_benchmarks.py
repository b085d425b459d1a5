from collections import Counter

import numpy as np
import pytest
from scipy.io import savemat

from action_understanding.data.benchmarks import read_jhmdb, read_ucf101_24
from action_understanding.errors import LabelError


def test_ucf_boxes_stored_as_bytes_do_not_overflow(tmp_path):
    tube = {"sf": 3, "ef": 4, "class": 1, "boxes": np.array([[200, 10, 100, 20]] * 2, np.uint8)}
    videos = [
        {"name": f"GolfSwing/v_GolfSwing_g0{group}_c01", "num_imgs": 9, "tubes": tube}
        for group in (1, 8)
    ]
    savemat(tmp_path / "finalAnnots.mat", {"annot": videos})
    (tmp_path / "testlist01.txt").write_bytes(b"GolfSwing/v_GolfSwing_g01_c01.avi\r\n")
    test, train = read_ucf101_24(tmp_path)
    assert test.tubes == ({2: (200, 10, 300, 30), 3: (200, 10, 300, 30)},)
    assert (test.action, test.group, test.test_splits) == ("golf_swing", "v_GolfSwing_g01", {1})
    assert train.test_splits == set()
    assert train.source == tmp_path / "videos" / "GolfSwing" / "v_GolfSwing_g08_c01.avi"


def test_a_folder_without_the_annotations_is_refused(tmp_path):
    with pytest.raises(LabelError, match=r"jhmdb_annot\.mat is missing"):
        read_jhmdb(tmp_path)


def test_jhmdb_has_its_published_size(data):
    clips = read_jhmdb(data / "jhmdb")
    assert (len(clips), len({clip.action for clip in clips})) == (928, 21)
    assert sum(len(clip.tubes[0]) for clip in clips) == 31838
    assert Counter(s for clip in clips for s in clip.test_splits) == {1: 268, 2: 270, 3: 265}


def test_ucf_labels_give_the_papers_random_and_constant_baselines(data):
    clips = read_ucf101_24(data / "ucf101_24")
    assert sum(len(clip.tubes) for clip in clips) == 4458
    tubes = [tube for clip in clips if clip.test_splits for tube in clip.tubes]
    truth = np.concatenate([np.linspace(0, 1, len(tube)) for tube in tubes])
    guesses = np.random.default_rng(0).random(len(truth))
    assert np.mean((truth - 0.5) ** 2) == pytest.approx(0.083, abs=0.002)
    assert np.mean((truth - guesses) ** 2) == pytest.approx(0.166, abs=0.003)
