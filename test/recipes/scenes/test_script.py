"""Whole scenes, played by a stick figure so that no body model is needed."""

import json

import numpy as np
import pytest

from action_understanding.data.labels import read_labels
from recipes.scenes.dice import Dice
from recipes.scenes.people.body import Body
from recipes.scenes.people.cast import Person
from recipes.scenes.people.clothes import Paint
from recipes.scenes.people.recorded import Library
from recipes.scenes.script import MIX, Script
from recipes.scenes.truth import describe, write_table
from recipes.scenes.video import write_video

TRUNK = {"root": 0.93, "spine05": 0.98, "spine03": 1.1, "spine01": 1.3, "neck02": 1.5, "head": 1.6}
LIMBS = {
    "upperleg01": ("root", (0, 0.1, 0.9)),
    "lowerleg01": ("upperleg01", (0.02, 0.1, 0.49)),
    "foot": ("lowerleg01", (0, 0.1, 0.07)),
    "toe2-1": ("foot", (0.13, 0.1, 0.02)),
    "upperarm01": ("spine01", (0, 0.17, 1.4)),
    "lowerarm01": ("upperarm01", (0, 0.35, 1.2)),
    "wrist": ("lowerarm01", (0.15, 0.48, 1.06)),
    "finger2-1": ("wrist", (0.22, 0.51, 1.03)),
    "finger3-1": ("wrist", (0.21, 0.53, 1.01)),
    "finger5-1": ("wrist", (0.17, 0.54, 0.99)),
}
KINDS = [(view, kind) for view, kinds in MIX.items() for kind in kinds]


def stick_figure(name):
    bones, joints = list(TRUNK), [(0, 0, z) for z in TRUNK.values()]
    parents = list(range(-1, len(TRUNK) - 1))
    for side, sign in (("L", 1), ("R", -1)):
        for bone, (parent, (x, y, z)) in LIMBS.items():
            parents.append(bones.index(parent if parent in TRUNK else f"{parent}.{side}"))
            bones.append(f"{bone}.{side}")
            joints.append((x, sign * y, z))
    joints = np.array(joints)
    body = Body(joints, np.array([[0, 1, 2]]), np.eye(len(bones)), bones, parents, joints)
    return Person(name, body, Paint(np.zeros((1, 3)), np.ones((len(bones), 1))))


def stage(view, kind, seed=0):
    pair = stick_figure("a"), stick_figure("b")
    return Script(Dice("train", seed), view, kind, pair, Library({}, [])).stage()


@pytest.mark.parametrize(("view", "kind"), KINDS)
def test_every_kind_fits_its_clip_with_rest_at_both_ends(view, kind):
    truth = describe(stage(view, kind, seed=KINDS.index((view, kind))))
    seconds = len(truth["hand_position"]) / truth["fps"]
    assert 3 <= seconds <= 8.1
    assert np.isfinite(truth["hand_position"]).all()
    for row in truth["labels"]:
        assert row["action"] == "none" or 0.6 <= row["start"] < row["end"] <= seconds - 0.5


@pytest.mark.parametrize("kind", ["handshake", "handshake_walk", "high_five", "hand_over"])
def test_two_peoples_palms_meet_at_contact(kind):
    truth = describe(stage("side", kind))
    [row] = truth["labels"]
    gaps = np.linalg.norm(
        np.subtract(truth["hand_position"], truth["other"]["hand_position"]), axis=1
    )
    assert gaps[round(row["contact"] * 15)] < 0.12
    assert gaps[round(row["start"] * 15)] > 0.4


def test_the_same_seed_gives_the_same_scene_and_another_does_not():
    first, again, other = (describe(stage("robot", "handshake", seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_the_product_reads_the_table(tmp_path):
    for index, kind in enumerate(["handshake_twice", "abandoned", "high_five"]):
        scene = stage("robot", kind)
        clip = tmp_path / "clips" / f"{index}.mp4"
        pictures = [np.zeros((384, 512, 3), np.uint8)] * len(scene.cameras)
        write_video(clip, pictures, scene.cameras[0], 15, {"preset": "ultrafast"})
        clip.with_suffix(".json").write_text(json.dumps(describe(scene)))
    assert write_table(tmp_path) == 3
    labels = read_labels(tmp_path / "labels.csv")
    assert [label.action for label in labels] == ["handshake", "handshake", "none", "high_five"]
    assert [set(label.events) for label in labels[1:]] == [
        {"offered", "contact", "release"},
        set(),
        {"offered"},
    ]
    assert {label.group for label in labels} == {"a+b"}
