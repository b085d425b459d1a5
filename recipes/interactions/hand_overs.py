"""Real hand-overs between volunteers, seen from the side.

Who gives is the authors' label. The times are model-labelled, from the poses.
"""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from action_understanding.body import HIPS, SHOULDERS, WRISTS, length, torso_length
from action_understanding.data.labels import Label
from action_understanding.data.recordings import Instance, Recording
from action_understanding.records import Observation
from recipes.footage import unlabelled

LAST_VOLUNTEER = 14
LEFT_GIVES_UNTIL = 16
"""In experiments up to this number the volunteer on the left gives."""

MOVING, OUT, MET = 0.2, 0.9, 0.2
"""Two shares of the giver's reach, and the torsos by which hands that meet may still close in."""


def hand_overs(public: Path) -> list[Recording]:
    """Return every second experiment of each pair. The others' partner is always the same man."""
    clips = {}
    for path in sorted(public.glob("Handover-Dataset/videos/volunteer_*_volunteer_*/*")):
        numbers = re.fullmatch(r"volunteer_\d+_volunteer_(\d+) (\d+)", path.stem)
        if numbers and int(numbers[1]) <= LAST_VOLUNTEER and int(numbers[2]) % 2:
            clips[path] = path.parent.name
    return [
        _timed(recording, left_gives=int(recording.source.stem.split()[-1]) <= LEFT_GIVES_UNTIL)
        for recording in unlabelled(clips)
    ]


def _pair(actors: tuple[Observation, ...]) -> list[Observation]:
    """Return the two who are nearest, from left to right."""
    tallest = sorted(actors, key=lambda actor: actor.box[1] - actor.box[3])[:2]
    return sorted(tallest, key=lambda actor: actor.keypoints[HIPS, 0].mean())


def _timed(recording: Recording, *, left_gives: bool) -> Recording:
    pairs = [(t.stamp, _pair(t.actors)) for t in recording.tubes if len(t.actors) > 1]
    stamps = np.array([stamp for stamp, _ in pairs])
    points = np.array([[actor.keypoints for actor in pair] for _, pair in pairs])
    torso, giver = np.median(torso_length(points)), int(not left_gives)
    wrists = points[:, :, WRISTS, :2]
    gaps = length(wrists[:, 0, :, None] - wrists[:, 1, None]).min(axis=(1, 2)) / torso
    ahead = wrists[..., 0] - points[:, :, SHOULDERS, 0].mean(axis=-1, keepdims=True)
    reaches = (ahead * np.array([1, -1])[:, None]).max(axis=-1) / torso
    # The hands are closest, and both arms out, while the object changes hands.
    closest = int((gaps - reaches.min(axis=1)).argmin())
    contact = _run(gaps <= gaps[closest] + MET, closest)[0]
    own = reaches[:, giver]
    rest = np.quantile(own, 0.2)
    share = (own - rest) / (own[contact : closest + 1].max() - rest)
    first, last = _run(share > MOVING, closest)
    start, end = stamps[min(first, contact)] - 0.2, stamps[last] + 0.2
    offered = min(stamps[first + int(np.argmax(share[first:] >= OUT))], stamps[contact])
    events = {"offered": float(offered), "contact": float(stamps[contact])}
    label = Label(0, recording.source, "hand_over", start, end, events, None, recording.group)
    return replace(recording, instances=(Instance(label, (pairs[closest][1][giver].actor_id,)),))


def _run(flags: np.typing.NDArray[np.bool_], around: int) -> tuple[int, int]:
    """Return the first and the last place of the true stretch around a place."""
    breaks = np.flatnonzero(~np.hstack([False, flags, False])) - 1
    return int(breaks[breaks < around].max() + 1), int(breaks[breaks > around].min() - 1)
