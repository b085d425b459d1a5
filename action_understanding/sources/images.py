"""Turn ROS image messages into BGR pictures, without cv_bridge or rclpy."""

from __future__ import annotations

import io
import re
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from action_understanding.errors import SettingError, SourceError
from action_understanding.records import Pixels

MAX_PIXELS = 8192 * 8192

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

# ROS names a Bayer pattern by its first row, and OpenCV by its second.
_COLOURS: dict[str, tuple[int, int | None]] = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_YUV_422 = {
    "yuv422": cv2.COLOR_YUV2BGR_UYVY,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "yuv422_yuy2": cv2.COLOR_YUV2BGR_YUY2,
    "yuyv": cv2.COLOR_YUV2BGR_YUY2,
}
_YUV_420 = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_ALIASES = {"8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8"}
_DEPTH = re.compile(r"16[us]c1|32[fs]c1|64fc1|compresseddepth")
_VIDEO = re.compile(r"h\.?26[45]|hevc|av1|vp[89]|theora")


class WrongStreamError(SourceError):
    """The topic carries depth or encoded video, so its later messages will be no better."""


def decode_image(message: Any) -> Pixels:
    """Return the picture in a `sensor_msgs` Image or CompressedImage, from rclpy or rosbags.

    The result is contiguous, writable and shares no memory with the message.
    """
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "encoding"):
        return _decode_raw(message, data)
    return _decode_compressed(message.format, data)


def rotate(image: Pixels, degrees: int) -> Pixels:
    """Turn a picture clockwise by a multiple of 90 degrees."""
    if degrees % 90:
        raise SettingError(f"cannot rotate by {degrees} degrees: give 0, 90, 180 or 270")
    if degrees % 360 == 0:
        return image
    return cast("Pixels", cv2.rotate(image, _TURNS[degrees % 360]))


def check_size(width: int, height: int) -> None:
    """Refuse a picture that is empty, or too large to be worth its memory."""
    if width * height == 0:
        raise SourceError(f"the image is {width}x{height}: check the camera's driver")
    if width * height > MAX_PIXELS:
        raise SourceError(
            f"the image is {width}x{height}, more than 8192x8192: lower the camera's resolution"
        )


def _refuse_other_streams(name: str) -> None:
    if _DEPTH.search(name.lower()):
        raise WrongStreamError(f"{name!r} is a depth image: use the camera's colour or mono topic")
    if _VIDEO.search(name.lower()):
        raise WrongStreamError(
            f"{name!r} is a video stream: use the camera's raw, JPEG or PNG topic, "
            "or decode it with `image_transport republish`"
        )


def _decode_raw(message: Any, data: Pixels) -> Pixels:
    encoding = _ALIASES.get(message.encoding.lower(), message.encoding.lower())
    _refuse_other_streams(message.encoding)
    width, height = message.width, message.height
    check_size(width, height)
    # Chroma is shared by pairs of pixels, so odd sizes are stored rounded up.
    even_width = width + width % 2
    picture: NDArray[Any]
    if encoding in _YUV_422:
        rows = _rows(message, data, height, 2 * width)
        if width % 2:
            rows = _complete_last_pair(message, data, rows)
        picture = cv2.cvtColor(rows.reshape(height, even_width, 2), _YUV_422[encoding])
    elif encoding in _YUV_420:
        rows = _rows(message, data, height + (height + 1) // 2, even_width)
        if height % 2:
            rows = np.insert(rows, height, rows[height - 1], axis=0)
        picture = cv2.cvtColor(rows, _YUV_420[encoding])
    elif (match := re.fullmatch(r"(\D+)(8|16)", encoding)) and match[1] in _COLOURS:
        channels, conversion = _COLOURS[match[1]]
        rows = _rows(message, data, height, width * channels * int(match[2]) // 8)
        if match[2] == "16":
            samples = np.ascontiguousarray(rows).view(">u2" if message.is_bigendian else "<u2")
            rows = cast("Pixels", cv2.convertScaleAbs(samples.astype(np.uint16), alpha=1 / 257))
        planes = rows.reshape(height, width, channels)
        picture = planes.copy() if conversion is None else cv2.cvtColor(planes, conversion)
    else:
        raise SourceError(
            f"the encoding {message.encoding!r} is not supported: set the camera to "
            "rgb8, bgr8, mono8, YUV 4:2:2, NV12 or a Bayer pattern"
        )
    return np.ascontiguousarray(picture[:height, :width])


def _rows(message: Any, data: Pixels, count: int, length: int) -> Pixels:
    """Return `count` rows of `length` bytes, without their padding."""
    step = message.step
    if step < length:
        raise SourceError(
            f"step is {step}, but {message.width} pixels of {message.encoding} take {length} "
            "bytes: check the camera's driver"
        )
    if len(data) < count * step:
        raise SourceError(
            f"the image has {len(data)} of its {count * step} bytes: check the camera's driver"
        )
    return data[: count * step].reshape(count, step)[:, :length]


def _complete_last_pair(message: Any, data: Pixels, rows: Pixels) -> Pixels:
    """Give the last pixel of odd 4:2:2 rows its second chroma sample, or else its neighbour's."""
    height, length = rows.shape
    if message.step >= length + 2:
        return _rows(message, data, height, length + 2)
    return np.hstack([rows, rows[:, -4:][:, :2]])


def _decode_compressed(format_name: str, data: Pixels) -> Pixels:
    # Pillow tells the size from the header alone, before any memory is spent on the picture.
    from PIL import Image

    if "compresseddepth" in format_name.lower():
        _refuse_other_streams(format_name)
    try:
        with Image.open(
            io.BytesIO(data.data), formats=["JPEG", "PNG", "TIFF", "WEBP", "BMP"]
        ) as header:
            size, kind = header.size, header.format
    except Image.DecompressionBombError as error:
        raise SourceError(
            "the image is more than 8192x8192: lower the camera's resolution"
        ) from error
    except (OSError, ValueError) as error:
        _refuse_other_streams("H.264" if bytes(data[:4]) == b"\0\0\0\1" else format_name)
        raise SourceError(
            "the compressed image is neither JPEG nor PNG: check the camera's driver"
        ) from error
    if kind == "PNG" and _DEPTH.match(format_name.lower()):
        _refuse_other_streams(format_name)
    check_size(*size)
    picture = None
    if kind != "JPEG" or _jpeg_is_whole(data.tobytes()):
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if picture is None:
        raise SourceError(f"the {kind} image is cut short or damaged: check the camera's link")
    return cast("Pixels", picture)


def _jpeg_is_whole(data: bytes) -> bool:
    """Whether the last scan ends. Some OpenCV versions fill a cut picture with grey, unasked."""
    return data.rfind(b"\xff\xd9") > data.rfind(b"\xff\xda")
