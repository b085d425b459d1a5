"""The shipped models, behind a camera that moves while the people stand still."""

import cv2
import numpy as np
import pytest

from action_understanding.pipeline import Pipeline
from action_understanding.records import Frame
from action_understanding.sources import open_source

RATE = 15
STILL_SECONDS, MOVING_SECONDS = 1, 3
VIEWS = {
    "panning": lambda t: (1, 70 * np.sin(3 * t), 0, 0),
    "driving": lambda t: (1.25 ** np.sin(2.1 * t), 0, 5 * np.sin(13 * t), 2 * np.sin(8 * t)),
}
"""By time: the zoom, the shift in pixels to the right and down, and the roll in degrees."""


def film(picture, view):
    height, width = picture.shape[:2]
    for index in range((STILL_SECONDS + MOVING_SECONDS) * RATE):
        zoom, right, down, roll = view(max(index / RATE - STILL_SECONDS, 0))
        placing = cv2.getRotationMatrix2D((width / 2, height / 2), roll, zoom)
        placing[:, 2] += right, down
        image = cv2.warpAffine(picture, placing, (width, height), borderMode=cv2.BORDER_REPLICATE)
        yield Frame(index / RATE, image)


@pytest.mark.parametrize("motion", VIEWS)
def test_a_moving_camera_starts_no_action(networks, demo_clip, motion):
    with open_source(demo_clip) as source:
        picture = next(iter(source)).image
    results = list(Pipeline().run(film(picture, VIEWS[motion])))
    assert np.mean([len(result.tubes.actors) for result in results]) > 1.5
    assert [event for result in results for event in result.progress.events] == []
