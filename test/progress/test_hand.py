from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from action_understanding.progress.hand import Hands
from action_understanding.records import Location

from ..stick_figures import figure

CAMERA = np.zeros(3)


def place(*point):
    return Location(np.array(point, float), np.eye(3) * 1e-4, "depth")


def raising(wrist):
    actor = figure()
    actor.keypoints[wrist, 1] -= 40
    return actor


def offering(palm, turn=None):
    """Someone 1.3 m away, whose right palm is at a point."""
    points = (turn or Rotation.identity()).apply([(0, 0.4, 1.3), (0.2, 0.45, 1.28), palm])
    hips, *palms = (place(*point) for point in points)
    return replace(raising(10), position=hips, palms=tuple(palms))


def followed(actors):
    hands = Hands()
    for index, actor in enumerate(actors):
        hands.observe(actor, bool(index) / 15)
    return hands


def test_the_raised_hand_is_named_without_any_calibration():
    assert [followed([raising(wrist)]).name(meets=True) for wrist in (9, 10)] == ["left", "right"]
    assert followed([figure(lift=1)]).name(meets=False) == "both"
    assert followed([figure()]).name(meets=False) == "unknown"
    assert followed([raising(9)]).stop(raising(9), CAMERA, 0.3) is None


def test_a_rising_hand_stops_nearer_to_the_robot_in_whatever_frame_it_is_given():
    path = np.linspace((-0.2, 0.45, 1.25), (-0.17, 0.33, 1.03), 6)
    stops = []
    for turn in (Rotation.identity(), Rotation.from_euler("yz", [0.6, 1.57])):
        actors = [offering(palm, turn) for palm in path]
        stop = followed(actors).stop(actors[-1], CAMERA, 0.3)
        stops.append(turn.inv().apply(stop.point))
        assert (stop.covariance.diagonal() > 2e-4).all()
    assert 0.05 < np.linalg.norm(path[-1]) - np.linalg.norm(stops[0]) < 0.35
    np.testing.assert_allclose(*stops, atol=1e-4)


def test_a_hand_that_is_out_is_met_where_it_is():
    actor = offering((0, 0.2, 0.8))
    assert followed([actor]).stop(actor, CAMERA, 0).point == pytest.approx([0, 0.2, 0.8])


def test_an_arm_that_comes_before_a_waiting_hand_is_not_measured_as_the_hand():
    hands = followed([offering((0, 0, 0.8))])

    def distances(readings, waiting=True):
        seen = (hands.unobstructed(offering((0, 0, z)), waiting=waiting) for z in readings)
        return [actor.palms[1].point[2] for actor in seen]

    assert distances([0.8] * 10 + [0.55] * 30) == pytest.approx([0.8] * 40)
    creeping = np.linspace(0.8, 0.6, 20)
    assert distances(creeping) == pytest.approx(creeping)
    assert distances([0.3], waiting=False) == [0.3]
