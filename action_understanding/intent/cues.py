"""The micro-behaviour cues of the paper's section 4.1, from windows of poses and vectors.

Lengths are in torsos and directions are relative to the line of sight, so that little depends
on the lens. Nothing reads height in the picture, which follows the camera's height and tilt.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from action_understanding.body import (
    ELBOWS,
    HEAD,
    HIPS,
    NOSE,
    SHOULDERS,
    TURNED_AWAY,
    WRISTS,
    head_direction,
    length,
    spine,
)
from action_understanding.intent.windows import (
    BOX,
    NEIGHBOUR,
    STEP_SECONDS,
    STEPS,
    VECTOR_WIDTHS,
    Windows,
)
from action_understanding.records import Floats
from action_understanding.settings import CUE_FEATURES, MOTION

type Mask = NDArray[np.bool_]

_FROM_POSE = {MOTION: 19, "gaze": 7, "attention": 7}
_CENTRES_AND_GAINS: dict[str, tuple[float | Floats, float]] = {
    "expression": (0.0, 2.0),
    "facial_actions": (np.array([0.26, 0.17, 0.33, 0.09, 0.56, 0.04, 0, 0.72], np.float32), 12.0),
}
_POOLED = (0.0, 1.5)

TOKEN_STEPS = (9, 7, 4, 3, 2)
"""How many steps of the window each token averages, oldest first."""

TORSO_PER_SHOULDER_WIDTH = 1.3

_POOL = np.repeat(np.eye(len(TOKEN_STEPS), dtype=np.float32), TOKEN_STEPS, axis=1)
_EARLIER = np.tri(STEPS, dtype=bool)
_TINY = 1e-5


class Cue(NamedTuple):
    """One cue over n windows.

    Attributes:
        tokens: Shape (n, tokens, size); zero where nothing was seen.
        seen: Shape (n, tokens): the share of each token's steps at which the cue was seen.
    """

    tokens: Floats
    seen: Floats


def cue_sizes(cues: Iterable[str], features: Collection[str]) -> dict[str, int]:
    """Return the width of each cue's tokens, for a model that reads these vectors."""
    return {
        cue: _FROM_POSE.get(cue, 0) + sum(VECTOR_WIDTHS[name] for name in _read(cue, features))
        for cue in cues
    }


def measure_cues(
    windows: Windows, cues: Iterable[str], features: Collection[str]
) -> dict[str, Cue]:
    """Return the named cues, for a model that reads the vectors in `features`."""
    # Points come first so that each one is a contiguous (n, STEPS) array.
    x, y, flags = np.ascontiguousarray(windows.poses.transpose(3, 2, 0, 1))
    body = _Body(x, y, flags > 0)
    gaze = head_direction(x, y)
    if "gaze" in features:
        measured = windows.vector("gaze").transpose(2, 0, 1)
        gaze = np.where(measured[3] > 0, measured[:3], gaze)
    face_seen = body.seen & body.known[HEAD].all(axis=0) & (gaze[2] > TURNED_AWAY)
    from_pose: dict[str, Callable[[], tuple[list[Floats], Mask]]] = {
        MOTION: lambda: (_motion(body), body.seen),
        "gaze": lambda: (_gaze(body, gaze, face_seen), face_seen),
        "attention": lambda: (_attention(body, gaze), face_seen),
    }
    result = {}
    for cue in cues:
        names = _read(cue, features)
        measures, seen = (
            from_pose[cue]() if cue in from_pose else ([], windows.vector(names[0])[..., -1] > 0)
        )
        parts = [np.array(measures).transpose(1, 2, 0)] if measures else []
        for name in names:
            vector, (centre, gain) = windows.vector(name), _CENTRES_AND_GAINS.get(name, _POOLED)
            parts.append((vector[..., :-1] - centre) * gain * vector[..., -1:])
        result[cue] = _pool(np.concatenate(parts, axis=-1), seen)
    return result


def _read(cue: str, features: Collection[str]) -> list[str]:
    """Return the vectors that go into a cue's tokens as they are."""
    return [name for name in CUE_FEATURES[cue] if name in features and name != "gaze"]


def gaze_range(gaze: Floats, seen: Mask) -> tuple[Floats, Floats]:
    """Return the angles in radians from each gaze (3, n, STEPS) to the last, and to the furthest.

    The first is the paper's theta. The second looks back over the whole window.
    """
    cosines = gaze.transpose(1, 2, 0) @ gaze.transpose(1, 0, 2)
    cosines = np.where(seen[:, :, None] & seen[:, None] & _EARLIER, cosines, 1)
    steps = np.arange(STEPS)
    pair = np.array([cosines[:, steps, np.maximum(steps - 1, 0)], cosines.min(axis=-1)])
    turn, widest = np.arccos(_clip(pair, 1))
    return turn, widest


class _Body:
    """The points (21, n, STEPS) with the place and size of the torso."""

    def __init__(self, x: Floats, y: Floats, known: Mask) -> None:
        self.x, self.y, self.known = x, y, known
        self.neck_x, self.neck_y = _middle(x[SHOULDERS]), _middle(y[SHOULDERS])
        self.has_hips = known[HIPS].all(axis=0)
        points = np.stack([x, y], axis=-1).transpose(1, 2, 0, 3)
        self.spine = spine(points) * self.has_hips[..., None]
        # Bending shortens the spine and turning narrows the shoulders, so take the longer.
        width = np.hypot(_span(x[SHOULDERS]), _span(y[SHOULDERS]))
        size = np.maximum(length(self.spine), TORSO_PER_SHOULDER_WIDTH * width)
        self.seen = known[SHOULDERS].all(axis=0) & (size > 2e-3)
        self.size = np.maximum(size, 2e-3)


def _motion(body: _Body) -> list[Floats]:
    x, y, size = body.x, body.y, body.size
    nearness = np.log(size / 0.1)
    offset = body.neck_x / size
    facing = _span(x[SHOULDERS]) / size
    looming, sideways, turning = _rate(np.array([nearness, offset, facing]), body.seen)
    # Someone who walks straight at the camera keeps their bearing, wherever it points.
    drift = _rate(body.neck_x, body.seen) / size
    side = np.tanh(offset)
    arms = slice(ELBOWS.start, WRISTS.stop)
    lift = ((body.neck_y - y[arms]) / size + 0.8) * body.known[arms]
    spread = np.abs(x[arms] - body.neck_x) / size * body.known[arms]
    return [
        nearness,
        np.abs(offset) / 2,
        looming * 4,
        np.abs(sideways),
        sideways * side,
        np.abs(drift),
        drift,
        drift * side,
        facing * 2,
        np.abs(turning),
        _span(x[HIPS]) / size * body.has_hips * 2,
        np.abs(body.spine[..., 0]) / size * 3,
        _span(y[SHOULDERS]) / size * side * 3,
        lift[:2].max(axis=0) * 2,
        lift[2:].max(axis=0) * 2,
        lift[2:].min(axis=0) * 2,
        spread[:2].max(axis=0) * 2,
        spread[2:].max(axis=0) * 2,
        spread[2:].min(axis=0) * 2,
    ]


def _gaze(body: _Body, gaze: Floats, seen: Mask) -> list[Floats]:
    right, down, toward = gaze
    turn, widest = gaze_range(gaze, seen)
    outward = right * np.tanh(body.neck_x / body.size)
    return [right * 2, np.abs(right) * 2, outward * 2, down * 2, toward, turn * 2, widest]


def _attention(body: _Body, gaze: Floats) -> list[Floats]:
    x, y, size = body.x, body.y, body.size
    right, down, toward = gaze
    on_robot = np.exp(6 * (toward - 1))

    # People at the same depth are about as tall in the picture.
    apart = (_middle(x[NEIGHBOUR]) - body.neck_x) / size
    depth = np.log((np.abs(_span(y[NEIGHBOUR])) + _TINY) / (np.abs(_span(y[BOX])) + _TINY))
    company = np.exp(-((apart / 5) ** 2) - (2 * depth) ** 2) * body.known[NEIGHBOUR].all(axis=0)
    on_person = company * np.maximum(right * np.sign(apart), 0)

    to_x, to_y = (x[WRISTS] - x[NOSE]) / size, (y[WRISTS] - y[NOSE]) / size
    reach = np.hypot(to_x, to_y) + _TINY
    held_up = np.exp(-(reach**2)) * body.known[WRISTS]
    on_hands = held_up * np.maximum((right * to_x + down * to_y) / reach, 0)
    return [
        on_robot * 2,
        np.maximum(-toward, 0),
        on_person * 2,
        on_hands.max(axis=0) * 4,
        held_up.max(axis=0) * 2,
        (x[NOSE] - body.neck_x) / size * np.tanh(body.neck_x / size) * 4,
        (body.neck_y - y[NOSE]) / size * 2,
    ]


def _pool(measures: Floats, seen: Mask) -> Cue:
    """Average measures (n, STEPS, size) into tokens, over the steps at which they were seen."""
    weights = _POOL * seen[:, None]
    counts = weights.sum(axis=-1)
    values = _clip(measures, 4)
    tokens = weights @ values / np.maximum(counts, 1)[..., None]
    return Cue(tokens.astype(np.float32), counts / _POOL.sum(axis=1))


def _rate(values: Floats, seen: Mask) -> Floats:
    """Return the change per second since the step before, or 0 where either was not seen."""
    rate = np.zeros_like(values)
    rate[..., 1:] = (values[..., 1:] - values[..., :-1]) * (seen[:, 1:] & seen[:, :-1])
    return rate / STEP_SECONDS


def _middle(pair: Floats) -> Floats:
    return np.asarray((pair[0] + pair[1]) / 2)


def _span(pair: Floats) -> Floats:
    """Return left minus right."""
    return np.asarray(pair[0] - pair[1])


def _clip(values: Floats, limit: float) -> Floats:
    return np.asarray(np.maximum(np.minimum(values, limit), -limit))
