from dataclasses import replace

import pytest

from action_understanding.body import torso_length
from action_understanding.data.labels import read_labels
from action_understanding.data.recordings import load_recordings
from action_understanding.progress import ProgressStage
from action_understanding.progress.estimator import Estimator
from action_understanding.progress.sampling import Sampler
from action_understanding.progress.target import NO_ONE, PARTNER, ROBOT
from action_understanding.settings import TubeSettings
from action_understanding.training.progress.steps import aimed_at_robot

CONTACT = 100


@pytest.fixture(scope="module")
def visitor(networks, demo_clip):
    table = demo_clip.with_name("handshake_robot.csv")
    return load_recordings(read_labels(table), TubeSettings())[0]


def targets(tubes):
    estimates = Estimator(ProgressStage().model).update(Sampler().update(tubes))
    return [estimate.targets.argmax() for estimate in estimates]


def test_two_people_who_shake_hands_aim_at_each_other(demo_recording):
    assert targets(demo_recording.tubes[CONTACT]) == [PARTNER] * 2
    assert aimed_at_robot([demo_recording]) == set()


def test_a_near_visitor_who_faces_the_camera_aims_at_the_robot(visitor):
    assert targets(visitor.tubes[CONTACT]) == [ROBOT]
    assert aimed_at_robot([visitor]) == {"handshake"}


@pytest.mark.parametrize("torsos", [-1.3, 1.3])
def test_a_companion_at_the_visitors_side_does_not_take_the_target(visitor, torsos):
    tubes = visitor.tubes[CONTACT]
    other = visitor.tubes[-1].actors[0]
    shift = [torsos * torso_length(other.keypoints), 0, 0]
    companion = replace(other, actor_id=9, keypoints=other.keypoints + shift)
    assert targets(replace(tubes, actors=(*tubes.actors, companion)))[0] == ROBOT


def test_a_reach_to_the_side_with_nobody_there_is_aimed_at_nobody(demo_recording):
    tubes = demo_recording.tubes[CONTACT]
    assert targets(replace(tubes, actors=tubes.actors[:1])) == [NO_ONE]
