"""Depth images from ROS messages, raw or as `compressedDepth`."""

from __future__ import annotations

import io
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from action_understanding.errors import SourceError
from action_understanding.sources.images import check_size

_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
_HEADER = struct.Struct("<iff")
"""The transport's own format number, and the two constants of its inverse depth."""


def decode_depth(message: Any) -> NDArray[Any]:
    """Return the depth in an Image or CompressedImage: unsigned millimetres, or float metres."""
    if not hasattr(message, "encoding"):
        return _decode_compressed(message.format.lower(), bytes(message.data))
    if not (kind := _TYPES.get(message.encoding.lower())):
        raise SourceError(f"the depth image is {message.encoding}: give one of 16UC1 or 32FC1")
    dtype = np.dtype(("<", ">")[bool(message.is_bigendian)] + kind)
    shape, row = (message.height, message.width), message.width * dtype.itemsize
    if not (message.height and 0 < row <= message.step <= len(message.data) / message.height):
        raise SourceError("the depth image's size, step and data disagree: check its driver")
    return np.ndarray(shape, dtype, message.data, strides=(message.step, dtype.itemsize))


def _decode_compressed(name: str, data: bytes) -> NDArray[Any]:
    if "compresseddepth" not in name:
        raise SourceError(
            f"the depth image is compressed as {name!r}, which loses its distances: "
            "use the raw or the compressedDepth topic"
        )
    try:
        _, gain, offset = _HEADER.unpack_from(data)
        values = (_decode_rvl if name.endswith("rvl") else _decode_png)(data[_HEADER.size :])
    except (struct.error, OSError, ValueError, IndexError, Image.DecompressionBombError) as error:
        raise SourceError("the depth image is cut short or damaged: check its link") from error
    if not name.startswith("32fc1"):
        return values
    return np.where(values > 0, gain / np.maximum(values - np.float32(offset), 1e-6), np.nan)


def _decode_png(data: bytes) -> NDArray[np.uint16]:
    with Image.open(io.BytesIO(data), formats=["PNG"]) as picture:
        check_size(*picture.size)
        return np.asarray(picture, np.uint16).reshape(picture.height, picture.width)


def _decode_rvl(data: bytes) -> NDArray[np.uint16]:
    """Wilson's 2017 codec: lengths of empty and of filled runs, and the steps between depths."""
    width, height = struct.unpack_from("<II", data)
    check_size(width, height)
    nibbles = (np.frombuffer(data, "<u4", offset=8)[:, None] >> np.arange(28, -1, -4) & 15).ravel()
    # A number is three bits of each nibble, lowest first, for as long as the fourth bit is set.
    ends = np.flatnonzero(nibbles < 8) + 1
    starts = np.concatenate([[0], ends[:-1]])
    places = np.arange(ends[-1]) - np.repeat(starts, ends - starts)
    numbers = np.add.reduceat((nibbles[: ends[-1]] & 7) << 3 * places.clip(max=10), starts)
    is_step, filled = np.zeros(len(numbers), bool), np.zeros(width * height, bool)
    read = written = 0
    while written < len(filled):
        written, length = written + int(numbers[read]), int(numbers[read + 1])
        is_step[read + 2 : read + 2 + length] = filled[written : written + length] = True
        read, written = read + 2 + length, written + length
    steps, depth = numbers[is_step], np.zeros(len(filled), np.uint16)
    depth[filled] = np.cumsum(steps >> 1 ^ -(steps & 1))
    return depth.reshape(height, width)
