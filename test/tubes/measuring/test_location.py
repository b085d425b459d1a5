from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.records import Frame, Observation, Tubes
from action_understanding.sources.calibration import in_optical_frame, upright_matrix
from action_understanding.tubes.measuring.location import depth_fault, locate

from ...intent.people import BODY

K = np.array([[500.0, 0, 319.5], [0, 500, 239.5], [0, 0, 1]])
IMAGE = np.zeros((480, 640, 3), np.uint8)


def standing(hips, height=1.0, reach=0.0):
    """Someone who faces the camera, `height` times as tall as the pose model believes."""
    body = np.column_stack([BODY[:, 0], 0.92 - BODY[:, 1], -BODY[:, 2]])
    body[10, 2] -= reach
    points = body * height + hips
    pixels = (points / points[:, 2:]) @ K.T
    return Observation(1, np.zeros(4), pixels.astype(np.float32), body.astype(np.float32)), points


@given(st.floats(-0.5, 0.5), st.floats(1.2, 6))
def test_body_size_gives_the_distance_of_an_average_adult(x, z):
    actor, _ = standing([x, 0.2, z])
    position = locate(actor, K, Frame(0, IMAGE)).position
    assert position.source == "body_size"
    assert position.point == pytest.approx([x, 0.2, z], abs=0.12 * z)
    assert np.linalg.eigvalsh(position.covariance).min() > 0


@pytest.mark.parametrize("to_image", [lambda m: np.uint16(1000 * m), np.float32])
@pytest.mark.parametrize("shrink", [1, 2])
def test_depth_places_a_childs_hand_where_body_size_would_not(to_image, shrink):
    actor, points = standing([0, 0, 1.5], height=0.7, reach=0.5)
    depth = np.full((480, 640), 5.0)
    depth[:300, 250:390] = 1.4
    x, y = actor.keypoints[10, :2].astype(int)
    depth[y - 14 : y + 14, x - 14 : x + 14] = points[10, 2] - 0.03
    depth[::3, ::3] = 0
    frame = Frame(0, IMAGE, depth=to_image(depth[::shrink, ::shrink]))
    located = locate(actor, K, frame)
    assert (located.position.source, located.palms[1].source) == ("depth", "depth")
    assert located.palms[1].point == pytest.approx(points[10], abs=0.01)
    assert located.position.point[2] == pytest.approx(1.5, abs=0.05)
    assert locate(actor, K, Frame(0, IMAGE)).position.point[2] > 1.9


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 40])
def test_unusable_depth_falls_back_on_body_size_and_says_so(value):
    frame = Frame(0, IMAGE, depth=np.full((480, 640), value, np.float32))
    located = locate(standing([0, 0, 2])[0], K, frame)
    assert {place.source for place in (located.position, *located.palms)} == {"body_size"}


def test_a_pose_without_depth_has_no_position():
    actor = replace(standing([0, 0, 2])[0], pose_3d=np.zeros((17, 3)))
    assert locate(actor, K, Frame(0, IMAGE)).position is None


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_turned_picture_gives_the_same_ray_on_the_cameras_own_axes(degrees):
    matrix = np.array([[500.0, 0, 300], [0, 520, 250], [0, 0, 1]])
    marked = np.zeros((480, 640))
    marked[100, 400] = 1
    upright = np.rot90(marked, -degrees // 90)
    (y,), (x,) = np.nonzero(upright)
    turned = upright_matrix(matrix, (640, 480), upright.shape[::-1], degrees)
    actor = locate(standing([0, 0, 2])[0], K, Frame(0, IMAGE))
    ray = replace(actor.position, point=np.linalg.solve(turned, [x, y, 1]))
    tubes = in_optical_frame(Tubes(0, 1, 1, (replace(actor, position=ray),)), degrees)
    assert tubes.actors[0].position.point == pytest.approx([100 / 500, -150 / 520, 1])


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.float32(2), ""),
        (np.uint16(2000), ""),
        (np.uint16(0), "only zeros or NaN"),
        (np.float32("nan"), "only zeros or NaN"),
        (np.float32(2000), "another scale"),
        (np.uint16(20_000), "another scale"),
        (np.uint16(2), "another scale"),
    ],
)
def test_depth_that_is_of_no_use_is_named_with_its_cause(depth, cause):
    frame = Frame(0, IMAGE, K, np.full((480, 640), depth))
    fault = depth_fault(frame, [locate(standing([0, 0, 2])[0], K, frame)])
    assert cause in fault and bool(fault) == bool(cause)


def test_float_millimetres_are_named_before_anyone_comes():
    assert "another scale" in depth_fault(Frame(0, IMAGE, K, np.full((48, 64), 2000.0)), [])


@pytest.mark.parametrize("height", [0.7, 0.85, 1.0, 1.1])
def test_without_depth_the_covariance_reaches_to_where_a_child_really_is(height):
    position = locate(standing([0.3, 0.2, 2], height)[0], K, Frame(0, IMAGE)).position
    error = position.point - [0.3, 0.2, 2]
    assert error @ np.linalg.solve(position.covariance, error) < 4.64  # The 80% region.


@pytest.mark.parametrize(("standing_out", "flat"), [(0.0, True), (0.25, False)])
def test_depth_tells_a_slanted_poster_from_someone_before_a_wall(standing_out, flat):
    actor = replace(standing([0, 0, 2.0])[0], box=np.array([240.0, 30, 400, 470]))
    depth = np.tile(1 / np.linspace(0.4, 0.6, 640), (480, 1))
    depth += np.random.default_rng(0).normal(0, 0.01, depth.shape)
    depth[60:, 275:365] -= standing_out
    assert ("lifeless" in locate(actor, K, Frame(0, IMAGE, depth=depth)).features) == flat
