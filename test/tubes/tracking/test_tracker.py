"""The tracker by itself, in a scripted world that stands in for the two networks."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from action_understanding.networks.picture import Picture, mapped
from action_understanding.settings import TubeSettings
from action_understanding.tubes.measuring.pose import COCO
from action_understanding.tubes.tracking.detection import Detections
from action_understanding.tubes.tracking.tracker import Tracker, _holds_two

RATE = 15
RED, BLUE, GREEN = (30, 30, 220), (220, 60, 30), (40, 200, 40)

# Facing the camera, in halves of the body's height from the hips.
BODY = np.array(
    [[0, -0.85], [0.03, -0.88], [-0.03, -0.88], [0.07, -0.86], [-0.07, -0.86]]
    + [[x, y] for y in (-0.6, -0.3, -0.05, 0, 0.45, 0.9) for x in (0.16, -0.16)]
)


@dataclass(frozen=True)
class Person:
    x: float
    colour: tuple
    half_height: float = 110

    @property
    def hips(self):
        return np.array([self.x, 260.0])

    @property
    def box(self):
        return np.tile(self.hips, 2) + np.array([-0.3, -1, 0.3, 0.95]) * self.half_height


class World:
    """People, nearest first. As a pose network, it finds whoever is in a crop's middle."""

    size = (256, 256)

    def __init__(self, settings=None):
        self.settings = settings or TubeSettings()
        self.tracker = Tracker(self)
        self.frames = 0

    def on_cuts(self, picture, cuts):
        landmarks, presence = np.zeros((len(cuts), 39, 5)), np.zeros((len(cuts), 1))
        for index, cut in enumerate(cuts):
            to_crop = cv2.invertAffineTransform(cut.to_image)
            seen = {p: np.abs(mapped(p.hips, to_crop) - 128).max() for p in self.visible}
            if min(seen.values(), default=np.inf) < 50:
                person = min(seen, key=seen.get)
                points = np.zeros((39, 2))
                points[COCO], points[34] = BODY, (0, -1)
                points = person.hips + points * person.half_height
                landmarks[index, :, :2], landmarks[index, :, 3:] = mapped(points, to_crop), 5
                presence[index] = 0.99
        return [landmarks.reshape(len(cuts), -1), presence, np.zeros((len(cuts), 117), np.float32)]

    def show(self, *people, seconds=1 / RATE, boxes=None):
        """Show the people, detecting five times a second. Return each reported id's hips."""
        self.visible = [
            p for i, p in enumerate(people) if all(abs(p.x - q.x) > 25 for q in people[:i])
        ]
        image = np.full((480, 640, 3), 128, np.uint8)
        for person in reversed(people):
            cv2.rectangle(image, *person.box.astype(int).reshape(2, 2).tolist(), person.colour, -1)
        boxes = np.reshape([p.box for p in self.visible] if boxes is None else boxes, (-1, 4))
        for _ in range(round(seconds * RATE)):
            picture = Picture(image, self.frames / RATE)
            self.tracker.follow(picture, self.settings)
            if self.frames % 3 == 0:
                found = Detections(boxes, np.full(len(boxes), 0.99))
                then = {t.actor_id: t.pose.box for t in self.tracker.followed}
                self.tracker.merge(picture, found, then, self.settings)
            self.frames += 1
        reported = self.tracker.reported
        return {t.actor_id: round(float(t.pose.keypoints[11:13, 0].mean())) for t in reported}


def test_each_person_gets_one_id_and_keeps_it_while_walking():
    world = World()
    assert world.show(Person(100, RED), Person(500, BLUE)) == {1: 100, 2: 500}
    for x in range(100, 301, 10):
        seen = world.show(Person(x, RED), Person(500, BLUE))
    assert seen == {1: 300, 2: 500}


def test_two_boxes_on_one_person_start_one_track():
    person = Person(300, RED)
    assert World().show(person, seconds=1, boxes=[person.box, person.box + 12]) == {1: 300}


def test_a_box_with_nobody_in_it_starts_no_track():
    assert World().show(seconds=1, boxes=[Person(300, RED).box]) == {}


def test_a_pose_that_the_detector_never_confirms_is_given_up():
    world = World()
    world.show(Person(300, RED))
    assert world.show(Person(300, RED), seconds=2, boxes=[]) == {}


@pytest.mark.parametrize(("seconds", "actor_id"), [(1, 1), (3, 2)])
def test_an_id_outlasts_only_a_short_absence(seconds, actor_id):
    world = World()
    world.show(Person(300, RED), seconds=1)
    assert world.show(seconds=seconds) == {}
    assert world.show(Person(320, RED), seconds=0.4) == {actor_id: 320}


def test_a_stranger_elsewhere_does_not_take_the_id_of_someone_who_has_left():
    world = World()
    world.show(Person(100, RED), seconds=1)
    assert world.show(Person(540, BLUE), seconds=1) == {2: 540}


@pytest.mark.parametrize("step", [5, 10])
def test_ids_stay_with_their_people_when_one_passes_behind_the_other(step):
    world = World()
    for x in range(150, 451, step):
        seen = world.show(Person(x, RED), Person(600 - x, BLUE))
    assert seen == {1: 450, 2: 150}


def test_past_the_limit_the_largest_are_followed_and_the_rest_counted():
    world = World(TubeSettings(max_actors=2))
    seen = world.show(Person(100, RED, 70), Person(300, BLUE), Person(500, GREEN), seconds=1)
    assert (sorted(seen.values()), world.tracker.unfollowed) == ([300, 500], 1)


def test_someone_who_stands_behind_a_passer_by_is_reported_throughout():
    world, standing = World(), Person(300, BLUE, 80)
    world.show(standing, seconds=1)
    for x in range(100, 501, 5):
        assert world.show(Person(x, RED), standing)[1] == 300


def test_a_box_around_two_people_is_nobody_new_but_one_between_them_is():
    left, right = Person(200, RED), Person(420, BLUE)
    known = np.array([left.box, right.box])
    found = np.array([[*left.box[:2], *right.box[2:]], Person(310, GREEN).box, left.box])
    assert _holds_two(found, known).tolist() == [True, False, False]
    assert not _holds_two(found, known[:1]).any()
