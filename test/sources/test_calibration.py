from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from action_understanding.errors import SourceError
from action_understanding.lens import rays_of
from action_understanding.sources.calibration import camera_model, is_rectified, upright_matrix

K = np.array([[500.0, 0, 319.5], [0, 500, 239.5], [0, 0, 1]])
P = np.array([[460.0, 0, 310, 0], [0, 460, 230, 0], [0, 0, 1, 0]])
HANDS = np.array([[0.59, 0.40, 1.54], [-0.6, -0.45, 1.0], [0, 0, 2]])
LENSES = {
    "plumb_bob": [-0.32, 0.11, 0.004, -0.006, -0.015],
    "rational_polynomial": [0.5, -2.6, 0.001, -0.002, 1.5, 0.38, -2.4, 1.4],
    "equidistant": [-0.01, 0.04, -0.04, 0.007],
}


def info(k=K, p=P, model="plumb_bob", d=LENSES["plumb_bob"]):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    fields = {"width": 640, "height": 480, "roi": roi, "distortion_model": model, "d": d}
    return SimpleNamespace(k=k.ravel(), p=p.ravel(), **fields)


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize("quarters", range(4))
def test_a_raw_pixel_gives_back_its_ray_through_any_lens_and_turn(lens, quarters):
    project = cv2.fisheye.projectPoints if lens == "equidistant" else cv2.projectPoints
    pixels = project(HANDS[:, None], np.zeros(3), np.zeros(3), K, np.array(LENSES[lens]))[0][:, 0]
    size, true = (640, 480), HANDS[:, :2] / HANDS[:, 2:]
    for _ in range(quarters):
        pixels = np.column_stack([size[1] - 1 - pixels[:, 1], pixels[:, 0]])
        size, true = size[::-1], true[:, ::-1] * (-1, 1)
    model = camera_model(info(model=lens, d=LENSES[lens]), size, 90 * quarters, rectified=False)
    assert rays_of(pixels, model.matrix, model.distortion, size) == pytest.approx(true, abs=1e-3)
    assert model.name == f"K with {lens} distortion, for raw images"


@pytest.mark.parametrize(
    ("given", "rectified", "focal", "bent"),
    [
        (info(), True, 460, False),
        (info(p=0 * P), True, 500, False),
        (info(k=0 * K), False, 460, False),
        (info(), False, 500, True),
        (info(d=[0] * 5), False, 500, False),
        (info(d=[]), False, 500, False),
    ],
)
def test_rectified_images_get_p_and_raw_ones_k_unless_that_is_empty(given, rectified, focal, bent):
    model = camera_model(given, (640, 480), 0, rectified=rectified)
    assert (model.matrix[0, 0], model.distortion is not None) == (focal, bent)


@pytest.mark.parametrize(
    ("given", "fix"),
    [(info(0 * K, 0 * P), "calibrate the camera"), (info(model="kannala"), "use the rectified")],
)
def test_an_unusable_calibration_is_refused_with_the_fix(given, fix):
    with pytest.raises(SourceError, match=fix):
        camera_model(given, (640, 480), 0, rectified=False)


def test_a_topics_name_says_whether_it_is_rectified():
    rectified = ["/zed/rgb/image_rect_color", "/oak/rgb/image_rect/compressed", "/rgb/rect/image"]
    raw = ["/camera/color/image_raw", "/direct/image", "/image_corrected"]
    assert list(map(is_rectified, rectified + raw)) == [True] * 3 + [False] * 3


def test_a_calibration_is_scaled_to_the_picture_unless_their_shapes_differ():
    halved = upright_matrix(K, (640, 480), (320, 240), 0)
    assert halved == pytest.approx(np.array([[250, 0, 159.5], [0, 250, 119.5], [0, 0, 1]]))
    with pytest.raises(SourceError, match="calibration is for 640x480"):
        upright_matrix(K, (640, 480), (1280, 720), 0)
