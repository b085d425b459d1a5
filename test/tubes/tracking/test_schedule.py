import numpy as np

from action_understanding.networks.picture import Picture
from action_understanding.tubes.tracking.schedule import DetectionSchedule

NO_BOXES = np.zeros((0, 4))


def detections(block_at, boxes=NO_BOXES, seconds=9, sure=True):
    """The stamps of the detections, while a bright block is at `block_at(stamp)` or absent."""
    schedule, stamps = DetectionSchedule(), []
    for stamp in np.arange(seconds * 10) / 10:
        image = np.zeros((240, 320, 3), np.uint8)
        if (x := block_at(stamp)) is not None:
            image[60:200, x : x + 30] = 200
        if schedule.due(Picture(image, stamp), boxes, 1.0, urgent=False, sure=sure):
            stamps.append(stamp)
    return stamps


def test_an_empty_still_scene_is_searched_ever_less_often_down_to_every_sixteen_seconds():
    assert detections(lambda stamp: None, seconds=47) == [0, 2, 6, 14, 30, 46]


def test_someone_who_walks_in_is_searched_for_at_once():
    assert detections(lambda stamp: 10 if stamp >= 2.5 else None)[:3] == [0, 2, 2.5]


def test_the_movement_of_someone_who_is_followed_asks_for_nothing_extra():
    box = np.array([[100.0, 60, 160, 200]])
    assert detections(lambda stamp: 100 + int(stamp * 70) % 30, box, 4) == [0, 2]


def test_a_doubtful_track_is_checked_every_interval():
    assert detections(lambda stamp: None, seconds=4, sure=False) == [0, 1, 2, 3]


def test_endless_movement_does_not_keep_the_detector_busy():
    stamps = detections(lambda stamp: int(stamp * 170) % 280)
    assert sum(stamp < 2 for stamp in stamps) <= 9
    assert np.diff([stamp for stamp in stamps if stamp >= 2]).min() > 0.99
