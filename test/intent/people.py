"""Stick people seen through a pinhole camera, in metres: x right, y down, z away."""

from pathlib import Path

import numpy as np

from action_understanding.data.labels import Label
from action_understanding.data.recordings import Instance, Recording
from action_understanding.records import Observation, Tubes

# Each left joint as: to the person's left, up from the floor, forward.
LEFT_SIDE = [
    (0.033, 1.64, 0.08),
    (0.075, 1.62, 0.0),
    (0.19, 1.42, 0.0),
    (0.24, 1.13, 0.0),
    (0.24, 0.88, 0.05),
    (0.12, 0.92, 0.0),
    (0.11, 0.5, 0.0),
    (0.1, 0.08, 0.0),
]
BODY = np.array([(0, 1.61, 0.105), *((s * a, u, f) for a, u, f in LEFT_SIDE for s in (1, -1))])


def person(x, z, *, turn=0.0, head_turn=0.0, hands_up=False, actor_id=1, pose_age=0.0, scale=1):
    """Someone at x, z. A `turn` of 0 degrees faces the camera's wall, and 90 the right."""
    body = BODY.copy()
    if hands_up:
        body[7:11, 1] = 1.6, 1.6, 1.85, 1.85
    angle = np.radians(turn + head_turn * (np.arange(17) < 5))
    left, up, forward = body.T
    across = x + left * np.cos(angle) + forward * np.sin(angle)
    depth = z + left * np.sin(angle) - forward * np.cos(angle)
    pixels = (np.column_stack([across, 1.2 - up]) / depth[:, None] * 550 + (320, 240)) * scale
    box = np.r_[pixels.min(axis=0), pixels.max(axis=0)]
    return Observation(actor_id, box, np.c_[pixels, np.ones(17)], np.zeros((17, 3)), pose_age)


def approacher(time, **options):
    return person(0, max(7.5 - time, 1.5), **options)


def frame(stamp, *actors, epoch=0, scale=1):
    return Tubes(stamp, 640 * scale, 480 * scale, actors, epoch)


def film(*scripts, seconds=6, rate=10):
    """Frames of people who each follow a script, from time to observation."""
    stamps = np.arange(round(seconds * rate) + 1) / rate
    return [frame(float(t), *(script(t) for script in scripts)) for t in stamps]


def recording(tubes, *acts, group="one", actor_ids=None, action="grab"):
    """Frames with acts as (start, end). Without `actor_ids` the labels do not say who acted."""
    source = Path(f"{group}.mp4")
    region = actor_ids and (0, 0, 1, 1)
    everyone = tuple(actor.actor_id for actor in tubes[0].actors)
    instances = tuple(
        Instance(Label(2, source, action, start, end, {}, region, group), actor_ids or everyone)
        for start, end in acts
    )
    return Recording(source, group, tubes, instances)


def grabber(start, x=0.0, actor_id=1):
    """Looks aside for the five seconds before `start`, then has both hands up for three."""
    return lambda t: person(
        x,
        4,
        head_turn=70 * (start - 5 <= t < start),
        hands_up=start <= t <= start + 3,
        actor_id=actor_id,
    )
