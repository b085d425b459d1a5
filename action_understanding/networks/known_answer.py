"""What each network must say of one picture, which shows whether a device computes it rightly."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from action_understanding.networks.picture import Cut, Picture
from action_understanding.records import Floats

if TYPE_CHECKING:
    from action_understanding.networks.network import Network

PROBE = Path(__file__).with_name("probe.jpg")
"""A rendered person."""

KNOWN_ANSWER = "known_answer.npz"

TOLERANCE = 0.05
"""The largest `deviation` that is put down to half precision."""


def answer_of(network: Network) -> list[Floats]:
    """Return the network's outputs for the probe."""
    image = np.asarray(cv2.imread(str(PROBE)), np.uint8)
    down, across = np.divide(image.shape[:2], network.size)
    return network.on_cuts(Picture(image), [Cut(np.array([[across, 0, 0], [0, down, 0]]))])


def save_answer(network: Network, folder: Path) -> None:
    """Keep this network's answer as the right one."""
    np.savez(folder / KNOWN_ANSWER, *answer_of(network))


def load_answer(folder: Path) -> list[Floats]:
    """Read what `save_answer` wrote."""
    with np.load(folder / KNOWN_ANSWER) as outputs:
        return list(outputs.values())


def deviation(answer: Sequence[Floats], known: Sequence[Floats], *, ordered: bool = True) -> float:
    """Return the mean error of the worst output, as a share of its size. NaN stays NaN.

    A detector's outputs are not `ordered`: rounding may make two of its queries change places.
    """
    shares = []
    for ours, right in zip(answer, known, strict=True):
        error = ours - right if ordered else np.sort(ours, axis=1) - np.sort(right, axis=1)
        shares.append(np.abs(error).mean() / (np.abs(right).mean() + 0.1))
    return float(np.max(shares))
