import numpy as np

from action_understanding.networks.picture import Picture
from action_understanding.tubes.measuring.holding import HoldingReader

from ...stick_figures import figure

IMAGE = np.zeros((480, 640, 3), np.uint8)


class Backbone:
    size = (192, 256)

    def __init__(self):
        self.middles = []

    def on_cuts(self, picture, cuts):
        self.middles.append(tuple((cuts[0].to_image @ [128, 96, 1]).round()))
        return [np.ones((1, 960, 6, 8), np.float32)]


def test_raised_hands_are_looked_at_in_turn_and_hanging_ones_never():
    backbone, people = Backbone(), [figure(1, 100), figure(2, 300), figure(3, 500)]
    people[0].keypoints[9, 1] -= 50
    people[1].keypoints[10, 1] -= 50
    reader = HoldingReader(backbone)
    for index in range(30):
        vectors = reader.describe(Picture(IMAGE, index / 30), people)
    assert (np.array(vectors) != 0).tolist() == [[True, False], [False, True], [False, False]]
    assert backbone.middles == [(95, 190), (305, 190)] * 4
    lowered = [figure(1, 100)]
    assert not reader.describe(Picture(IMAGE, 1.0), lowered)[0].any()
