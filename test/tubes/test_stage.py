import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest

from action_understanding.records import Frame
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source
from action_understanding.tubes import TubeStage
from action_understanding.tubes import stage as stage_module


@pytest.fixture(scope="module")
def frames(demo_clip):
    with open_source(demo_clip) as source:
        return list(source)


@pytest.fixture(scope="module")
def shared_stage(networks):
    return TubeStage()


@pytest.fixture
def stage(shared_stage):
    shared_stage.settings = TubeSettings()
    shared_stage.reset()
    return shared_stage


def left_to_right(tubes):
    return [actor.actor_id for actor in sorted(tubes.actors, key=lambda actor: actor.box[0])]


def show(stage, images, rate=15, first=0.0):
    """Show the pictures with a sensor's flicker."""
    return [stage.update(Frame(first + i / rate, image ^ i % 2)) for i, image in enumerate(images)]


def test_two_people_keep_two_ids_and_their_hands_meet_at_contact(stage, frames):
    results = [stage.update(frame) for frame in frames]
    assert len({tuple(left_to_right(tubes)) for tubes in results[8:]}) == 1
    # They reach in the third second.
    assert {actor.pose_age for tubes in results[60:90] for actor in tubes.actors} == {0}

    def hand_gap(tubes):
        first, second = (actor.keypoints[9:11, :2] for actor in tubes.actors)
        return np.linalg.norm(first[:, None] - second, axis=-1).min()

    assert hand_gap(results[30]) > 200
    assert hand_gap(results[4 * 30]) < 50


def test_people_who_stand_still_far_off_are_measured_less_often_until_they_move(stage, frames):
    small = cv2.copyMakeBorder(frames[0].image[::2, ::2], 120, 120, 160, 160, cv2.BORDER_REPLICATE)
    walking = [np.roll(small, 8 * step, axis=1) for step in range(1, 13)]
    results = show(stage, [small] * 50 + walking)
    fresh = [sum(actor.pose_age == 0 for actor in tubes.actors) for tubes in results]
    assert sum(fresh[40:50]) == 10
    assert sum(fresh[-8:]) == 16


def test_ids_follow_people_through_a_crossing(stage, frames):
    # Each person is cut from the first frame and slid past the other over the empty middle.
    image = frames[0].image
    actors = sorted(show(stage, [image] * 5)[-1].actors, key=lambda actor: actor.box[0])
    empty = np.repeat(image[:, 320:321], 640, axis=1)
    cutouts = []
    for actor in actors:
        x = int(actor.keypoints[11:13, 0].mean())
        patch = image[:, x - 45 : x + 45]
        cutouts.append((patch, cv2.absdiff(patch, empty[:, :90]).max(axis=2) > 40))
    scenes = []
    for shift in [0] * 10 + list(range(0, 340, 10)) + [340] * 20:
        scene = empty.copy()
        for (patch, mask), x in zip(cutouts, (100 + shift, 440 - shift), strict=True):
            scene[:, x : x + 90][mask] = patch[mask]
        scenes.append(scene)
    stage.reset()
    results = show(stage, scenes)
    assert sorted(left_to_right(results[9])) == [1, 2]
    assert left_to_right(results[-1]) == left_to_right(results[9])[::-1]


@pytest.mark.parametrize(("hidden_frames", "same_ids"), [(12, True), (45, False)])
def test_ids_outlast_only_a_short_occlusion(stage, frames, hidden_frames, same_ids):
    image = frames[0].image
    results = show(stage, [image] * 8 + [np.full_like(image, 128)] * hidden_frames + [image] * 20)
    assert results[7 + hidden_frames].actors == ()
    before, after = left_to_right(results[7]), left_to_right(results[-1])
    assert len(before) == len(after) == 2
    assert after == before if same_ids else not set(after) & set(before)


def test_no_id_crosses_a_jump_of_the_clock(stage, frames):
    before = show(stage, [frames[0].image] * 6, first=10)[-1]
    assert stage.update(Frame(before.stamp, frames[0].image)) is None
    after = show(stage, [frames[0].image] * 6)[-1]
    assert after.epoch == before.epoch + 1
    assert sorted(left_to_right(before) + left_to_right(after)) == [1, 2, 3, 4]


def test_people_are_found_again_when_the_picture_changes_size(stage, frames):
    small = cv2.resize(frames[0].image, (321, 241))
    last = show(stage, [frames[0].image] * 5 + [small] * 6)[-1]
    assert (last.width, len(last.actors)) == (321, 2)
    assert max(actor.box[2] for actor in last.actors) <= 321


def test_past_the_limit_the_nearest_are_kept(stage, frames):
    image = frames[0].image.copy()
    image[:, :320] = cv2.copyMakeBorder(image[::2, :320:2], 120, 120, 80, 80, cv2.BORDER_REPLICATE)
    stage.settings = replace(stage.settings, max_actors=1)
    (kept,) = show(stage, [image] * 5)[-1].actors
    assert kept.box[0] > 320
    assert stage.unfollowed == 1


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 900, 3), (900, 2, 3)])
def test_a_sliver_of_a_picture_holds_nobody(stage, shape):
    assert show(stage, [np.zeros(shape, np.uint8)] * 5)[-1].actors == ()


def test_a_live_stage_answers_while_the_detector_is_stuck(networks, frames, monkeypatch):
    release, detect = threading.Event(), stage_module.detect_people
    monkeypatch.setattr(stage_module, "detect_people", lambda *a: release.wait(30) and detect(*a))
    stage = TubeStage(TubeSettings(features=("appearance",)), live=True)
    assert [tubes.actors for tubes in show(stage, [frames[0].image] * 15)] == [()] * 15
    release.set()
    stage.close()  # Waits for the detection.
    first, second = stage.update(Frame(0.95, frames[0].image)).actors
    # Four region cells that differ, then five of the whole picture, of 960 channels each.
    assert first.features["appearance"].shape == (9 * 960,)
    alike = (first.features["appearance"] == second.features["appearance"]).reshape(9, -1)
    assert alike.all(axis=1).tolist() == [False] * 4 + [True] * 5


def test_four_people_keep_four_ids(stage, data):
    with open_source(data / "ut_interaction" / "untrimmed" / "four_people.mp4") as source:
        results = [stage.update(frame) for frame in source]

    def back_row_first(tubes):
        ordered = sorted(tubes.actors, key=lambda actor: (actor.box[3] > 300, actor.box[0]))
        return tuple(actor.actor_id for actor in ordered)

    orders = {back_row_first(results[int(second * 30)]) for second in (1.5, 7.2, 11, 14.5, 19.2)}
    assert [sorted(order) for order in orders] == [[1, 2, 3, 4]]


def test_a_picture_that_is_shown_again_is_no_evidence_and_any_change_brings_all_back(stage, frames):
    before = show(stage, [frames[0].image] * 8)[-1]
    still = frames[0].image ^ 1
    held = [stage.update(Frame(before.stamp + i / 10, still)) for i in range(1, 100)]
    assert min(actor.pose_age for actor in held[3].actors) >= 0.39
    assert stage.frozen and not any(tubes.actors for tubes in held[11:])

    still[:6, :6] ^= 128
    after = stage.update(Frame(held[-1].stamp + 0.1, still))
    assert (after.epoch, left_to_right(after)) == (before.epoch, left_to_right(before))
    assert {actor.pose_age for actor in after.actors} == {0}
