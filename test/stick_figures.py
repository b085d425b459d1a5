"""Stick figures with exact labels, for testing what comes after the tube stage."""

from pathlib import Path

import numpy as np

from action_understanding.data.labels import Label
from action_understanding.data.recordings import Instance, Recording
from action_understanding.records import Observation, Tubes

# Standing and facing right, in torso lengths from the hips.
STANDING = np.array(
    [[0.2, -1.35], [0.17, -1.4], [0.17, -1.4], [0, -1.38], [0, -1.38]]
    + [[x, y] for y in (-1, -0.5, 0, 0, 0.7, 1.4) for x in (-0.08, 0.08)]
)


def figure(actor_id=1, x=200.0, y=240.0, squat=0.0, lift=0.0, facing=1, size=60.0):
    """Someone who squats or lifts both arms overhead, each by an amount from 0 to 1."""
    points = STANDING.copy()
    points[:13, 1] += 0.8 * squat
    points[13:15] += np.array([0.55, 0.2]) * squat
    points[7:9, 1] -= lift
    points[9:11, 1] -= 2 * lift
    points = points * [facing * size, size] + [x, y]
    box = np.hstack([points.min(axis=0) - 10, points.max(axis=0) + 10])
    keypoints = np.column_stack([points, np.ones(17)]).astype(np.float32)
    return Observation(actor_id, box, keypoints, np.zeros((17, 3), np.float32))


def exercise(action, seed, rate=15):
    """A recording of one `squat` or `lift`, whose `turn` is where the movement reverses."""
    random = np.random.default_rng(seed)
    start, turn, end, last = np.cumsum(random.uniform((0.6, 0.5, 0.5, 0.8), (1.6, 1.2, 1.2, 1.2)))
    tubes = []
    for stamp in np.arange(0, last, 1 / rate).tolist():
        amount = np.interp(stamp, [start, turn, end], [0, 1, 0])
        tubes.append(Tubes(stamp, 640, 480, (figure(**{action: amount}),)))
    source = Path(f"{action}{seed}.mp4")
    label = Label(seed, source, action, start, end, {"turn": turn}, None, str(seed))
    return Recording(source, label.group, tubes, (Instance(label, (1,)),))
