import gzip
import json

import pytest

from action_understanding.errors import SourceError
from recipes.engage.episodes import engage_episodes
from recipes.engage.mint_rvae import read_mint


def test_people_keep_their_ids_and_labels_in_any_row_order(tmp_path):
    def row(frame, x, label):
        pose = [[0, 0, 0.4], *[[x + 10, 100, 0.0]] * 16]
        place = {"env": "Env3", "session": "s", "frame": frame}
        return json.dumps(place | {"box": [x, 50, x + 60, 250], "pose": pose, "label": label})

    yes, no = "interaction", "no_interaction"
    rows = [row(0, 100, no), row(0, 400, no), row(1, 405, yes), row(1, 102, no)]
    (tmp_path / "frames.jsonl.gz").write_bytes(gzip.compress("\n".join(rows).encode()))
    [recording] = read_mint(tmp_path)
    assert [[a.actor_id for a in tubes.actors] for tubes in recording.tubes] == [[1, 2], [2, 1]]
    assert recording.engaging == [(False, False), (True, False)]
    assert (recording.tubes[0].actors[0].keypoints[:, 2] > 0).tolist() == [False] + [True] * 16


def test_a_folder_without_the_data_is_named(tmp_path):
    with pytest.raises(SourceError, match="MINT-RVAE's folder"):
        read_mint(tmp_path)


def test_every_row_is_an_example_and_invented_ones_never_engage(data):
    episodes = engage_episodes(read_mint(data / "mint_rvae"))
    real = [m.label for each in episodes if not each.auxiliary for m in each.moments]
    assert (len(real), sum(real), len({each.group for each in episodes})) == (11_843, 3_734, 88)
    assert {m.label for each in episodes if each.auxiliary for m in each.moments} == {0}
