import array
import json
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.errors import SettingError, SourceError
from action_understanding.sources import DropLog, decode_image, rotate

BLUE, GREEN, RED = 40, 120, 200
# The same colour by ITU-R BT.601, in video range.
Y = round(16 + 0.2568 * RED + 0.5041 * GREEN + 0.0979 * BLUE)
U = round(128 - 0.1482 * RED - 0.2910 * GREEN + 0.4392 * BLUE)
V = round(128 + 0.4392 * RED - 0.3678 * GREEN - 0.0714 * BLUE)
SAMPLES = {"b": BLUE, "g": GREEN, "r": RED, "a": 255, "y": Y, "u": U, "v": V}
PACKED = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}
PLAIN = ["rgb8", "bgr8", "rgba8", "bgra8"]
BAYER = [f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")]
ENCODINGS = [*PLAIN, *PACKED, "nv12", "nv21", *BAYER]
CV_BRIDGE = json.loads(Path(__file__).with_name("cv_bridge.json").read_text())


def message(rows, encoding, width, height, padding=0, big=False):
    padded = [bytes(row) + b"\xee" * padding for row in rows]
    data = array.array("B", b"".join(padded))
    return SimpleNamespace(
        width=width,
        height=height,
        encoding=encoding,
        is_bigendian=big,
        step=len(padded[0]),
        data=data,
    )


def flat(encoding, width, height, padding=0):
    """One colour, laid out byte by byte as the encoding's name says."""
    pairs = (width + 1) // 2
    if encoding in PLAIN:
        rows = [encoding[:-1] * width] * height
    elif encoding in PACKED:
        rows = [PACKED[encoding] * pairs] * height
    elif encoding in BAYER:
        rows = [(encoding[6 + row % 2 * 2 :][:2] * pairs)[:width] for row in range(height)]
    else:
        chroma = "uv" if encoding == "nv12" else "vu"
        rows = ["yy" * pairs] * height + [chroma * pairs] * ((height + 1) // 2)
    return message([[SAMPLES[c] for c in row] for row in rows], encoding, width, height, padding)


def compressed(data, name=""):
    return SimpleNamespace(format=name, data=bytes(data))


def gradient():
    x, y = np.meshgrid(np.arange(64), np.arange(48))
    return np.dstack([x * 4, y * 5, 255 - x * 2]).astype(np.uint8)


@pytest.mark.parametrize("encoding", ENCODINGS)
@given(width=st.integers(3, 12), height=st.integers(3, 12), padding=st.integers(0, 5))
def test_every_encoding_gives_the_same_colour_at_any_size(encoding, width, height, padding):
    image = decode_image(flat(encoding, width, height, padding))
    assert image.shape == (height, width, 3)
    assert image.dtype == np.uint8 and image.flags.c_contiguous and image.flags.writeable
    assert np.abs(image.astype(int) - [BLUE, GREEN, RED]).max() <= 2


@pytest.mark.parametrize("record", CV_BRIDGE, ids=lambda record: record["encoding"])
def test_the_pixels_are_those_that_cv_bridge_gave(record):
    image = decode_image(SimpleNamespace(**record | {"data": bytes.fromhex(record["data"])}))
    expected = np.array(list(bytes.fromhex(record["bgr8"]))).reshape(image.shape)
    assert np.abs(image - expected).max() <= 1


def test_padded_rows_keep_each_pixel_in_its_place():
    rgb = np.arange(45, dtype=np.uint8).reshape(3, 5, 3)
    padded = message(rgb.reshape(3, 15), "rgb8", 5, 3, padding=1)
    assert padded.step == 16
    assert (decode_image(padded) == rgb[..., ::-1]).all()


@pytest.mark.parametrize("encoding", PACKED)
def test_an_odd_yuv_row_may_end_within_a_pair(encoding):
    row = [SAMPLES[c] for c in (PACKED[encoding] * 3)[:10]]
    image = decode_image(message([row] * 2, encoding, 5, 2))
    assert np.abs(image.astype(int) - [BLUE, GREEN, RED]).max() <= 2


@pytest.mark.parametrize(("order", "big"), [("<", False), (">", True)])
@pytest.mark.parametrize("padding", [0, 1])
def test_mono16_is_scaled_in_either_byte_order(order, big, padding):
    row = struct.pack(f"{order}3H", 0x00FF, 0x8000, 0xFFFF)
    image = decode_image(message([row, row], "mono16", 3, 2, padding, big))
    assert image.tolist() == [[[1] * 3, [128] * 3, [255] * 3]] * 2


def test_mono8_becomes_grey():
    assert decode_image(message([[7, 9]], "mono8", 2, 1)).tolist() == [[[7] * 3, [9] * 3]]


def test_the_picture_does_not_share_the_message_s_memory():
    source = flat("bgr8", 4, 4)
    decode_image(source)[:] = 0
    assert source.data[0] == BLUE


@pytest.mark.parametrize("name", ["", "jpeg", "png", "rgb8; jpeg compressed bgr8", "h264"])
@pytest.mark.parametrize(("suffix", "tolerance"), [(".png", 0), (".jpg", 8)])
def test_compressed_images_are_known_by_content(name, suffix, tolerance):
    image = decode_image(compressed(cv2.imencode(suffix, gradient())[1], name))
    assert np.abs(image.astype(int) - gradient()).max() <= tolerance


def test_a_jpeg_may_be_followed_by_padding():
    data = cv2.imencode(".jpg", gradient())[1].tobytes()
    assert decode_image(compressed(data + bytes(300))).shape == (48, 64, 3)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@given(fraction=st.floats(0, 0.9))
def test_a_cut_image_is_refused(suffix, fraction):
    data = cv2.imencode(suffix, gradient())[1].tobytes()
    with pytest.raises(SourceError):
        decode_image(compressed(data[: int(len(data) * fraction)]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"encoding": "16UC1"}, "depth image: use the camera's colour"),
        ({"encoding": "32FC1"}, "depth image"),
        ({"encoding": "h264"}, "video stream"),
        ({"encoding": "cmyk"}, "'cmyk' is not supported"),
        ({"step": 0}, "step is 0"),
        ({"data": b"123"}, "3 of its 48 bytes"),
        ({"data": b""}, "0 of its 48 bytes"),
        ({"width": 0}, "0x4"),
        ({"width": 20_000, "height": 20_000}, "lower the camera's resolution"),
    ],
)
def test_a_bad_raw_image_names_its_cause(change, words):
    with pytest.raises(SourceError, match=words):
        decode_image(SimpleNamespace(**vars(flat("rgb8", 4, 4)) | change))


@pytest.mark.parametrize(
    ("data", "name", "words"),
    [
        (b"\0\0\0\1\x67" + bytes(40), "", "video stream"),
        (b"\1" * 40, "h264", "video stream"),
        (bytes(12) + b"\x89PNG", "16UC1; compressedDepth png", "depth image"),
        (b"", "jpeg", "neither JPEG nor PNG"),
    ],
)
def test_a_bad_compressed_image_names_its_cause(data, name, words):
    with pytest.raises(SourceError, match=words):
        decode_image(compressed(data, name))


@pytest.mark.parametrize("side", [9000, 30_000])
def test_an_oversized_png_is_refused_from_its_header(side):
    data = bytearray(cv2.imencode(".png", gradient())[1].tobytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(SourceError, match="lower the camera's resolution"):
        decode_image(compressed(data))


@pytest.mark.parametrize("encoding", [*ENCODINGS, "mono16", "bayer_rggb16", "rgb16"])
@given(width=st.integers(0, 4), height=st.integers(0, 4), step=st.integers(0, 24))
def test_any_raw_message_gives_a_picture_or_a_source_error(encoding, width, height, step):
    odd = SimpleNamespace(
        width=width, height=height, encoding=encoding, is_bigendian=0, step=step, data=bytes(80)
    )
    with suppress(SourceError):
        assert decode_image(odd).shape == (height, width, 3)


@pytest.mark.parametrize(
    ("degrees", "expected"),
    [(0, [[1, 2]]), (90, [[1], [2]]), (180, [[2, 1]]), (270, [[2], [1]]), (-90, [[2], [1]])],
)
def test_rotation_is_clockwise(degrees, expected):
    image = np.array([[[1] * 3, [2] * 3]], np.uint8)
    assert rotate(image, degrees)[..., 0].tolist() == expected


def test_other_angles_are_refused():
    with pytest.raises(SettingError, match="45"):
        rotate(gradient(), 45)


def test_a_burst_of_bad_frames_is_counted_in_full_and_logged_once():
    lines = []
    drops = DropLog(lines.append, interval=3600)
    for _ in range(100):
        drops.add("step is 0")
    assert (drops.count, lines) == (100, ["dropped a frame (1 so far): step is 0"])


def test_decoding_images_needs_no_bag_or_video_library():
    code = "import sys, action_understanding.sources; print({'av', 'rosbags'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
