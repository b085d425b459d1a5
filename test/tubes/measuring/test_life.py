import cv2
import numpy as np
import pytest

from action_understanding.networks.picture import Picture
from action_understanding.records import Observation
from action_understanding.sources import open_source
from action_understanding.tubes.measuring.life import LifeWatch


def person(actor_id, *box):
    return Observation(actor_id, np.array(box, np.float32), np.zeros((17, 3)), np.zeros((17, 3)))


VISITOR = person(1, 200, 40, 440, 480)


@pytest.fixture(scope="module")
def images(robot_clip):
    with open_source(robot_clip) as source:
        return [frame.image for frame in source]


def lifeless(images, actors=(VISITOR,)):
    watch, random = LifeWatch(), np.random.default_rng(0)
    grains = 4 * random.standard_normal((5, *images[0].shape), np.float32)
    noisy = (cv2.add(image, grains[i % 5], dtype=cv2.CV_8U) for i, image in enumerate(images))
    return [watch.lifeless(Picture(image, i / 30), actors) for i, image in enumerate(noisy)]


def test_a_picture_stays_lifeless_under_noise_changing_light_and_a_panning_camera(images):
    def view(index):
        warp = np.array([[1 + index / 1000, 0, -index], [0, 1 + index / 1000, 0]])
        moved = cv2.warpAffine(images[100], warp, (640, 480), borderMode=cv2.BORDER_REPLICATE)
        return cv2.convertScaleAbs(moved, alpha=1 - index / 300)

    assert lifeless(list(map(view, range(45))))[-1] == {1}


def test_someone_who_stands_with_their_hand_out_is_soon_alive_and_stays_so(images):
    verdicts = lifeless(images[92:107] + [images[106]] * 5)
    assert (verdicts[0], verdicts[14], verdicts[-1]) == ({1}, set(), set())


def test_a_passer_by_does_not_bring_a_poster_to_life(images):
    watch, verdicts = LifeWatch(), []
    for index in range(30):
        image, left = images[100].copy(), 20 + 10 * index
        image[100:, left : left + 80] = images[index * 2][100:, 280:360][::-1] // (1 + index % 2)
        actors = (VISITOR, person(2, left, 100, left + 80, 480))
        verdicts.append(watch.lifeless(Picture(image, index / 30), actors))
    assert verdicts[-1] == {1}
