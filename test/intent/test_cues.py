import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.body import head_direction
from action_understanding.intent.cues import gaze_range, measure_cues
from action_understanding.intent.windows import PoseHistory, Timeline, poses_of

from .people import frame, person


def attention(*actors):
    timeline = Timeline([PoseHistory([0.0], [poses_of(frame(0, *actors))[0]])])
    cue = measure_cues(timeline.windows([0]), ["attention"], ())["attention"]
    on_robot, _, on_person, on_hands, *_ = cue.tokens[0, -1]
    return {"robot": on_robot, "person": on_person, "hands": on_hands}


@given(st.floats(-170, 170))
def test_gaze_follows_the_head_all_the_way_round(degrees):
    x, y, _ = poses_of(frame(0, person(0, 4, head_turn=degrees)))[0].T
    right, _, toward = head_direction(x, y)
    assert math.degrees(math.atan2(right, toward)) == pytest.approx(degrees, abs=3)


def test_gaze_range_is_the_angle_between_gazes_that_were_seen():
    angles = np.radians([[170] * 20 + [0, 10, 40, 100, 80]])
    gaze = np.array([np.sin(angles), 0 * angles, np.cos(angles)])
    turn, widest = np.degrees(gaze_range(gaze, np.arange(25)[None] >= 20))
    assert turn[0, 20:] == pytest.approx([0, 10, 30, 60, 20], abs=1e-3)
    assert widest[0, 20:] == pytest.approx([0, 10, 40, 100, 80], abs=1e-3)


def test_attention_is_on_the_robot_only_when_the_face_is():
    assert attention(person(0, 3))["robot"] > 50 * attention(person(0, 3, head_turn=90))["robot"]


def test_attention_is_on_a_neighbour_who_is_near_and_looked_at():
    looking = person(-0.5, 4, turn=90)
    assert attention(looking, person(0.5, 4, actor_id=2))["person"] > 1
    assert attention(looking, person(-1.5, 4, actor_id=2))["person"] == 0
    assert attention(looking, person(0.5, 12, actor_id=2))["person"] < 0.1
    assert attention(looking)["person"] == 0


def test_attention_is_on_hands_held_before_the_face():
    reading = person(0, 3, turn=90)
    idle = attention(reading)["hands"]
    reading.keypoints[9:11, :2] = reading.keypoints[0, :2] + (50, 20)
    assert attention(reading)["hands"] > 10 * idle
