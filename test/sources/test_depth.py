import itertools
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from action_understanding.errors import SourceError
from action_understanding.sources.depth import decode_depth

DEPTHS = arrays(np.uint16, (5, 7), elements=st.sampled_from([0, 0, 1, 1500, 1503, 65535]))


def png(values):
    return cv2.imencode(".png", values)[1].tobytes()


def rvl(values):
    """The codec as its paper gives it, a number at a time."""
    numbers, last = [], 0
    flat = values.ravel().tolist()
    while flat:
        zeros = len(list(itertools.takewhile(lambda value: not value, flat)))
        run = list(itertools.takewhile(bool, flat[zeros:]))
        numbers += [zeros, len(run)]
        for value in run:
            numbers.append(2 * (value - last) if value >= last else 2 * (last - value) - 1)
            last = value
        flat = flat[zeros + len(run) :]
    digits = ""
    for number in numbers:
        *low, high = (int(digit) for digit in reversed(f"{number:o}"))
        digits += "".join(f"{digit + 8:x}" for digit in low) + str(high)
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", *values.shape[::-1], *words)


def compressed(encoding, codec, values, gain=0.0, offset=0.0):
    data = struct.pack("<iff", 0, gain, offset) + codec(values)
    return SimpleNamespace(format=f"{encoding}; compressedDepth {codec.__name__}", data=data)


@given(DEPTHS, st.sampled_from([png, rvl]))
def test_compressed_millimetres_come_back_exactly(values, codec):
    np.testing.assert_array_equal(decode_depth(compressed("16UC1", codec, values)), values)


@pytest.mark.parametrize("codec", [png, rvl])
def test_compressed_metres_come_back_from_their_inverse(codec):
    gain, offset = 10100.0, -1009.0  # The transport's defaults, for at most 10 m.
    inverse = np.array([[gain / 0.8 + offset, gain / 3 + offset, 0]]).astype(np.uint16)
    depth = decode_depth(compressed("32FC1", codec, inverse, gain, offset))
    np.testing.assert_allclose(depth, [[0.8, 3, np.nan]], atol=0.002)


@given(st.sampled_from([png, rvl]), st.floats(0, 0.7))
def test_compressed_depth_that_is_cut_short_is_refused(codec, share):
    message = compressed("16UC1", codec, np.arange(600, dtype=np.uint16).reshape(20, 30) * 97)
    message.data = message.data[: int(share * len(message.data))]
    with pytest.raises(SourceError, match="cut short or damaged"):
        decode_depth(message)


def test_depth_is_read_in_both_byte_orders_with_padded_rows_and_refused_when_cut_short():
    fields = {"width": 2, "height": 2, "step": 6, "encoding": "16UC1"}
    for order, is_bigendian in (("<", 0), (">", 1)):
        data = np.array([1, 2, 9, 300, 4, 9], f"{order}u2").tobytes()
        message = SimpleNamespace(**fields, data=data, is_bigendian=is_bigendian)
        assert decode_depth(message).tolist() == [[1, 2], [300, 4]]
    with pytest.raises(SourceError, match="disagree"):
        decode_depth(SimpleNamespace(**fields, data=data[:-3], is_bigendian=0))
    with pytest.raises(SourceError, match="raw or the compressedDepth topic"):
        decode_depth(SimpleNamespace(format="16UC1; jpeg compressed", data=data))
