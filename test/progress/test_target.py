from dataclasses import replace

import pytest

from action_understanding.data.labels import read_labels
from action_understanding.data.recordings import load_recordings
from action_understanding.progress.sampling import Sampler
from action_understanding.progress.target import ROBOT, aimed_at
from action_understanding.records import NOBODY
from action_understanding.settings import TubeSettings
from action_understanding.training.progress.steps import aimed_at_robot

from ..stick_figures import figure

CONTACT = 100


@pytest.fixture(scope="module")
def visitor(networks, demo_clip):
    table = demo_clip.with_name("handshake_robot.csv")
    return load_recordings(read_labels(table), TubeSettings())[0]


def targets(tubes):
    return [aimed_at(sample, tubes) for sample in Sampler().update(tubes)]


def test_two_people_who_shake_hands_aim_at_each_other(demo_recording):
    assert targets(demo_recording.tubes[CONTACT]) == [2, 1]
    assert aimed_at_robot([demo_recording]) == set()


def test_a_near_visitor_who_faces_the_camera_aims_at_the_robot(visitor):
    assert targets(visitor.tubes[CONTACT]) == [ROBOT]
    assert aimed_at_robot([visitor]) == {"handshake"}


def test_the_robot_is_not_meant_from_far_off_or_with_someone_in_between(visitor):
    tubes = visitor.tubes[CONTACT]
    assert targets(replace(tubes, width=10 * tubes.width)) == [NOBODY]
    nearer = figure(9, x=tubes.actors[0].keypoints[11, 0], size=400)
    assert targets(replace(tubes, actors=(*tubes.actors, nearer)))[0] != ROBOT
