from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.scenes import framing
from recipes.scenes.dice import Dice
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.drawing.props import Mesh, rod
from recipes.scenes.drawing.quick import film
from recipes.scenes.people.clothes import Paint
from recipes.scenes.people.reaches import draw_reach
from recipes.scenes.people.recorded import find_reach, load_library
from recipes.scenes.script import kind_of
from recipes.scenes.video import read_depth, write_depth

seeds = st.integers(0, 10_000)
LEVEL = Camera((0, -2, 1), (0, 0, 1), focal=100, width=64, height=48)


def test_the_splits_share_no_band_of_a_style():
    train, test = (
        {int(dice.style(0, 11)) for _ in range(300)} for dice in (Dice("train"), Dice("test"))
    )
    assert not train & test
    assert train | test == set(range(11))


@pytest.mark.parametrize("count", [20, 45, 60, 100, 360])
def test_any_prefix_is_a_fair_mix(count):
    views = Counter(kind_of(index)[0] for index in range(count))
    assert views["robot"] / count == pytest.approx(66 / 80, abs=0.08)


@given(seeds, st.sampled_from(["handshake", "high_five", "hand_over"]), st.floats(0, 2))
def test_the_hand_is_down_outside_its_label_and_out_at_contact(seed, action, wait):
    reach = draw_reach(Dice("train", seed), action, 1.0, wait, None)
    assert reach.start < reach.contact < reach.release < reach.end
    times = np.array([0, reach.start, reach.contact, reach.release, reach.end, 20])
    assert reach.weight(times) == pytest.approx([0, 0, 1, 1, 0, 0], abs=1e-6)
    assert reach.weight(np.array([reach.start + 0.1]))[0] > 0


@given(seeds, st.floats(0.5, 2), st.floats(1, 1.6), st.floats(65, 95))
def test_framing_keeps_the_head_and_the_hand_in_view(seed, distance, height, degrees):
    points = np.array([[0, 0, 1.8], [0.1, -0.45, 1.0]])
    camera = framing.frame(Dice("train", seed), points, distance, height, degrees)
    seen = camera.optical(points) @ camera.matrix.T
    pixels = seen[:, :2] / seen[:, 2:]
    assert (seen[:, 2] > 0).all()
    assert ((pixels > 0) & (pixels < (512, 384))).all()


def test_the_optical_frame_is_right_down_and_ahead():
    assert LEVEL.optical(np.array([0.3, 0, 1.2])) == pytest.approx([0.3, -0.2, 2])


def test_depth_is_along_the_optical_axis_and_survives_its_file(tmp_path):
    corners = np.array([[[-0.5, -0.5, 0.5], [0.5, -0.5, 0.5], [0, -0.5, 1.5]]])
    board = Mesh(corners, np.array([[0, 1, 2]]), Paint(np.full((1, 3), 99.0), np.ones((3, 1))))
    [(_, depth)] = film(Dice("test"), [board], [LEVEL], with_depth=True)
    write_depth(tmp_path / "depth.mkv", [depth], 15)
    [read] = read_depth(tmp_path / "depth.mkv")
    assert read[24, 32] == read[46, 12] == 1500
    # The bottom row looks down by 23.5 in 100, from 1 m above the floor.
    assert int(read[47, 0]) == pytest.approx(1000 * 100 / 23.5, abs=1)


def test_a_rod_shows_its_near_side():
    post = rod(np.array([[0, 0, 0.0]]), np.array([[0, 0, 2.0]]), (0.2, 0.2), (200, 0, 0))
    [(_, depth)] = film(Dice("test"), [post], [LEVEL], with_depth=True)
    assert int(depth[24, 32]) == pytest.approx(1800, abs=15)


def test_a_reach_is_cut_from_the_stillness_around_it():
    forward = np.r_[np.zeros(10), np.linspace(0, 0.5, 11), np.full(10, 0.5)]
    reach = find_reach("made up", np.column_stack([forward, 0 * forward + 0.2, 0 * forward]))
    assert reach.seconds == pytest.approx(10 / 15)
    assert reach.pace == pytest.approx(np.linspace(0, 1, 11))
    assert find_reach("still", np.full((30, 3), 0.2)) is None


def test_the_splits_share_no_recorded_pair(data):
    pairs = []
    for split in ("train", "test"):
        library = load_library(data / "skeletons", split)
        assert all(library.reaches.values())
        sources = [reach.source for kind in library.reaches.values() for reach in kind]
        sources += [source for source, _ in library.speeds]
        pairs.append(
            {
                (source.split("/")[0], frozenset(source.split("/")[1].split("_")[0].split("s")))
                for source in sources
            }
        )
    assert not pairs[0] & pairs[1]
