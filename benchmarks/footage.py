"""Pictures for the benchmarks, held in memory: a source at any size, with more or fewer people."""

from __future__ import annotations

import math

import cv2
import numpy as np

from action_understanding.records import Floats, Pixels
from action_understanding.sources import open_source

RATE = 30
SIZES = {"480p": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080)}
LONGEST_SECONDS = 8
HEIGHTS_PER_SECOND = 0.7
"""A walk of 1.2 m a second."""

type Size = tuple[int, int]


def read(source: str, topic: str | None = None) -> list[Pixels]:
    """Return the first seconds of a video or bag at `RATE`."""
    pictures: list[Pixels] = []
    start = None
    with open_source(source, topic) as frames:
        for frame in frames:
            start = frame.stamp if start is None else start
            due = min(int((frame.stamp - start) * RATE + 0.01) + 1, LONGEST_SECONDS * RATE)
            pictures += [frame.image] * (due - len(pictures))
            if len(pictures) >= LONGEST_SECONDS * RATE:
                break
    return pictures


def crowd(pair: list[Pixels], size: Size, people: int = 2) -> list[Pixels]:
    """Fit pictures of two people, one in each half, into `size`: blanked, halved or tiled."""
    width, height = size
    if not people:
        return flickering(np.full((height, width, 3), 90, np.uint8), 2)
    copies = math.ceil(people / 2)
    columns = math.ceil(math.sqrt(copies))
    cell = width // columns, height // math.ceil(copies / columns)
    pictures = []
    for picture in pair:
        own = np.array(picture.shape[1::-1])
        scale = float(min(cell / own))
        tile = place(picture, scale, (cell - scale * own) / 2, cell)
        canvas = np.full((height, width, 3), 90, np.uint8)
        for index in range(copies):
            y, x = np.multiply(divmod(index, columns), cell[::-1])
            shown = cell[0] // 2 if 2 * index + 1 == people else cell[0]
            canvas[y : y + cell[1], x : x + shown] = tile[:, :shown]
        pictures.append(canvas)
    return pictures


def flickering(picture: Pixels, count: int) -> list[Pixels]:
    """Return a still scene as a sensor gives it. One that never changes counts as frozen."""
    versions = (picture, np.asarray(picture ^ 1, np.uint8))
    return [versions[index % 2] for index in range(count)]


def walk_in(picture: Pixels, box: Floats, share: float) -> tuple[list[Pixels], int]:
    """Return the person in a box coming in from the left, at a share of the picture's height.

    Also returns the first picture in which half of them is in view.
    """
    width, height = size = SIZES["480p"]
    x1, y1, x2, y2 = box.astype(int)
    alone = picture[:, max(x1 - 4, 0) : x2 + 4]
    scale = share * height / (y2 - y1)
    half = scale * alone.shape[1] / 2
    step = HEIGHTS_PER_SECOND * share * height / RATE
    middles = np.arange(-half - step, -half + 2 * RATE * step, step).clip(max=width / 2)
    top = height / 2 - scale * (y1 + y2) / 2
    pictures = [place(alone, scale, np.array([x - half, top]), size) for x in middles]
    return pictures, int(np.searchsorted(middles, 0))


def place(picture: Pixels, scale: float, corner: Floats, size: Size) -> Pixels:
    """Return a picture scaled and moved on a plain canvas."""
    placing = np.column_stack([scale * np.eye(2), corner])
    return np.asarray(cv2.warpAffine(picture, placing, size, borderValue=(90, 90, 90)), np.uint8)
