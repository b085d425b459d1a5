import math
import tarfile

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from action_understanding.body import EXPRESSIONS, FACIAL_ACTIONS, SCALE, SEEN, hands_of
from action_understanding.networks.catalogue import FACE
from action_understanding.networks.picture import Picture
from action_understanding.networks.runtime import load_on_cpu
from action_understanding.pipeline import Pipeline
from action_understanding.records import Frame
from action_understanding.settings import FEATURES, IntentSettings, TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes import TubeStage
from action_understanding.tubes.measuring import cues
from action_understanding.tubes.measuring.expression import ExpressionReader
from action_understanding.tubes.measuring.face import (
    Face,
    facial_actions,
    find_faces,
    measure_faces,
)

pytestmark = pytest.mark.usefixtures("networks")


@pytest.fixture(scope="module")
def visitor(robot_clip):
    """The visitor before the reach, and with the hand out."""
    with open_source(robot_clip) as source:
        frames = list(source)
    return frames[62].image, frames[80].image


@pytest.fixture(scope="module")
def stage(networks):
    return TubeStage(TubeSettings(features=FEATURES))


def watch(stage, image):
    stage.reset()
    return [stage.update(Frame(index / 15, image)) for index in range(9)][-1]


def test_a_near_face_gives_every_cue_and_looks_at_the_camera(stage, visitor):
    tubes = watch(stage, visitor[0])
    features = tubes.actors[0].features
    assert {*features, *tubes.features} == {"hands", "lifeless", *FEATURES}
    assert features["gaze"][2] > 0.85
    assert features["gaze"][3] >= cues.FROM_MESH
    assert features["expression"].sum() == pytest.approx(1, abs=1e-4)
    assert len(features["facial_actions"]) == len(FACIAL_ACTIONS)


def test_a_small_face_gives_a_direction_from_the_keypoints_and_no_expression(stage, visitor):
    small = cv2.copyMakeBorder(visitor[0][::4, ::4], 60, 60, 80, 80, cv2.BORDER_REPLICATE)
    features = watch(stage, small).actors[0].features
    assert features["gaze"][3] == cues.FROM_KEYPOINTS
    assert not {"expression", "facial_actions"} & set(features)


def test_the_offered_hand_is_the_one_that_is_measured_and_it_looks_nearer(stage, visitor):
    before, during = (hands_of(watch(stage, image).actors[0]) for image in visitor)
    assert during[0, SEEN] == 0 < during[1, SEEN]
    assert during[1, SCALE] > before[:, SCALE].max()


def test_a_cue_that_is_off_is_not_computed():
    assert Pipeline(intent=IntentSettings(cues=())).tubes.settings.features == ()
    assert cues.networks_for(()) == []
    assert Pipeline().tubes.settings.features == ("gaze",)
    assert "expression" in Pipeline(intent=IntentSettings(cues=("emotion",))).intent.features


def test_turning_a_mesh_turns_its_direction_and_leaves_its_measures(stage, visitor):
    keypoints = watch(stage, visitor[0]).actors[0].keypoints
    (found,) = find_faces(load_on_cpu(FACE), Picture(visitor[0]), [keypoints])
    frontal = Face(found.upright, found.texture)
    turned = Face(Rotation.from_euler("y", -30, degrees=True).apply(frontal.mesh), found.texture)
    assert turned.direction() == pytest.approx([0.5, 0, math.sqrt(0.75)], abs=1e-3)
    assert turned.direction(np.array([-0.5, 0])) == pytest.approx([0, 0, 1], abs=1e-3)
    assert facial_actions(turned) == pytest.approx(facial_actions(frontal), abs=1e-3)


def test_the_attention_map_lies_along_the_gaze_and_is_empty_for_a_look_at_the_camera():
    head, size = np.array([320, 200]), np.array([640, 480])
    right = cues.attention_map(head, np.array([1.0, 0, 0]), size)
    assert right[:, 4:].sum() == pytest.approx(1, abs=1e-3)
    assert right.sum(axis=1).argmax() == 2
    assert cues.attention_map(head, np.array([0.0, 0, 1]), size).sum() < 1e-6


def test_real_heads_are_read_as_turned_the_way_they_are(stage, data):
    with tarfile.open(data / "head_pose" / "pointing04.tar") as tar:
        for pan in (-30, 0, 30):
            content = tar.extractfile(f"person02_tilt+0_pan{pan:+}.jpg").read()
            image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
            right, _, toward, _ = watch(stage, image).actors[0].features["gaze"]
            assert math.degrees(math.atan2(-right, toward)) == pytest.approx(pan, abs=17)


def test_real_smiles_in_a_larger_picture_are_read_as_happy(data):
    mesh = load_on_cpu(FACE)
    reader = ExpressionReader(mesh)
    mosaic = cv2.imread(str(data / "expressions" / "test_happy_879.jpg"))
    happy = 0
    for left in range(0, 20 * 48, 48):
        large = cv2.resize(mosaic[:48, left : left + 48], (192, 192))
        picture = Picture(cv2.copyMakeBorder(large, *[54] * 4, cv2.BORDER_REPLICATE))
        ((face, _),) = measure_faces(mesh, picture, [(np.full(2, 150), 280, 0)])
        happy += EXPRESSIONS[reader.scores(picture, face).argmax()] == "happy"
    assert happy >= 14
