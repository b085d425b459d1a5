import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.outputs.overlay import PALETTE, draw_overlay
from action_understanding.records import Tubes


def draw(result, width=640, height=480, **options):
    image = np.full((height, width, 3), 160, np.uint8)
    image.flags.writeable = False
    return draw_overlay(image, result.tubes, result.progress, result.intent, **options)


@pytest.fixture
def texts(monkeypatch):
    written = []
    monkeypatch.setattr(cv2, "putText", lambda _, text, *style: written.append(text))
    return written


def test_a_card_tells_the_action_phase_countdown_and_intent(result, texts):
    draw(result(), seconds=62.5)
    assert texts == ["62.50 s", "#1 handshake", "18% reaching", "contact in 0.4 s", "engage 90%"]


def test_an_idle_actor_without_valid_intent_shows_only_an_id(result, texts):
    draw(result(action="none", valid=False))
    draw_overlay(np.zeros((480, 640, 3), np.uint8), result().tubes, None, None)
    assert texts == ["#1", "#1"]


def test_the_bar_grows_in_proportion_to_progress(result, texts):
    empty, half, full = (
        (draw(result(progress=p)) == PALETTE[0]).all(axis=2).sum() for p in (0, 0.5, 1)
    )
    assert (half - empty) / (full - empty) == pytest.approx(0.5, abs=0.02)


def test_the_box_follows_a_resized_picture(result):
    image = draw(result(box=(100, 200, 300, 400)), 320, 240)
    assert tuple(image[180, 50]) == tuple(image[200, 70]) == PALETTE[0]
    assert tuple(image[180, 60]) == (160, 160, 160)


def test_an_empty_scene_is_an_unchanged_copy():
    image = np.full((48, 64, 3), 9, np.uint8)
    drawn = draw_overlay(image, Tubes(0, 64, 48, ()), None, None)
    assert np.array_equal(drawn, image) and not np.shares_memory(drawn, image)


@given(
    box=st.tuples(*[st.floats(-1e9, 1e9) | st.just(np.nan)] * 4),
    width=st.integers(1, 300),
    height=st.integers(1, 300),
)
def test_any_box_on_any_picture_leaves_a_visible_card(result, box, width, height):
    image = draw(result(box=box), width, height)
    assert image.shape == (height, width, 3)
    assert image.min() < 100
