"""Random windows of tracks, cropped, sped up and disturbed, with their targets."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from action_understanding.body import MIRRORED, body_frame
from action_understanding.data.playback import SHORTEST_MARGIN, bounce
from action_understanding.progress.estimator import NOISE_WIDTH
from action_understanding.progress.features import pose_inputs, posture, time_inputs
from action_understanding.progress.network import TIME_SCALE, event_offsets
from action_understanding.records import Floats
from action_understanding.training.progress.augmentation import DISTURBANCES, disturb, turn

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action
    from action_understanding.training.progress.recipe import Recipe
    from action_understanding.training.progress.steps import ActorSteps, Performance

USUAL_STEP = 1 / 15
STEP_SECONDS = (USUAL_STEP,) * 6 + (1 / 12.5, 1 / 10, 1 / 10, 1 / 7.5, 1 / 25)
LONGEST_WINDOW = 150
LONGEST_LEAD_IN = 1.5
AFTERMATH = 0.4
"""Seconds past the end during which progress and times are still taught."""

LEAST_IDLE = 0.6
IDLE_SHARE = 0.4
WAITING_SHARE = 0.12
"""Windows in which someone stands ready and never acts, so that waiting is no sign of an action."""

STILL_IDLE = 0.12
STILL_IDLE_REACH = 0.2
"""Up to this progress, or this share of a reach, an action looks like nothing and is not taught."""

BLUR = 0.12
"""Nor is it for twice these seconds after the end, which people label loosely."""

UNKNOWN = -1
ECHO_DELAY = 15


@dataclass(frozen=True)
class Batch:
    """Windows as (windows, steps, ...).

    Attributes:
        classes: The action's place, the number of actions when idle, or `UNKNOWN`.
        taught: Whose `progress` applies, or `UNKNOWN`.
        times: Scaled times to every action's events, NaN where they do not apply.
        passed: 1 for each of those events that is past and 0 for one that is not, or NaN likewise.
        resumable: By window, whether any earlier state may lead into it: it starts idle, or with a
            hand that may have waited for any time.
    """

    inputs: Floats
    classes: NDArray[np.int64]
    taught: NDArray[np.int64]
    progress: Floats
    times: Floats
    passed: Floats
    resumable: NDArray[np.bool_]


class BatchSource:
    """Draws batches in which rare actions are commoner than in the tracks."""

    def __init__(
        self,
        tracks: Sequence[ActorSteps],
        actions: Sequence[Action],
        recipe: Recipe,
        random: np.random.Generator,
    ) -> None:
        self._actions, self._recipe, self._random = actions, recipe, random
        self._offsets = event_offsets(actions)
        performed = [(track, p) for track in tracks for p in track.performances]
        by_action = ([tp for tp in performed if tp[1].action == a] for a in range(len(actions)))
        self._performed = [pairs for pairs in by_action if pairs]
        self._odds = [np.cumsum([track.weight for track, _ in pairs]) for pairs in self._performed]
        self._action_odds = np.cumsum(np.sqrt([odds[-1] for odds in self._odds]))
        idle = np.array([_idle_seconds(track) for track in tracks])
        self._idle = [
            track for track, seconds in zip(tracks, idle, strict=True) if seconds > LEAST_IDLE
        ]
        # People beside an action are the look-alikes that matter, so they outweigh all the
        # groups with nothing in them.
        busy = {track.group for track, _ in performed}
        beside = np.array([track.group in busy for track in self._idle], bool)
        weights = np.sqrt(idle[idle > LEAST_IDLE]) * [track.weight for track in self._idle]
        for part, share in ((beside, 2), (~beside, 1)):
            weights[part] *= share / (weights[part].sum() or 1)
        self._idle_odds = np.cumsum(weights)
        self._bystanders = [t for t in tracks if t.group in busy and len(t.stamps) > 30]
        seconds = np.quantile([p.times[-1] - p.times[0] for _, p in performed], 0.8)
        margin = 0.6 if self._idle else 0.1
        self._steps = min(int((seconds + margin) / USUAL_STEP), LONGEST_WINDOW) + 2

    def stream(self, windows: int) -> Iterator[Batch]:
        """Yield batches for ever. Each comes twice, since drawing one costs as much as a step."""
        recent: deque[Batch] = deque()
        while True:
            recent.append(self.draw(windows))
            yield recent[-1]
            if len(recent) > ECHO_DELAY:
                yield recent.popleft()

    def draw(self, windows: int) -> Batch:
        """Return a new batch."""
        shape = (windows, self._steps)
        batch = Batch(
            np.empty(0),
            np.full(shape, len(self._actions)),
            np.full(shape, UNKNOWN),
            np.zeros(shape, np.float32),
            np.full((*shape, self._offsets[-1]), np.nan, np.float32),
            np.full((*shape, self._offsets[-1]), np.nan, np.float32),
            np.zeros(windows, bool),
        )
        *drawn, vectors = zip(*(self._window(batch, row) for row in range(windows)), strict=True)
        own, partner, clocks = map(np.array, drawn)
        elapsed = np.diff(clocks, prepend=clocks[:, :1])
        frontal = np.array([_faces_camera(window) for window in vectors], np.float32)
        parts = [time_inputs(elapsed)]
        for name in self._recipe.architecture.inputs:
            if name == "pose":
                now = posture(*disturb(own, partner, frontal, self._random))
                parts.append(pose_inputs(now, np.roll(now, 1, axis=1), elapsed))
            elif name == "noise":
                parts.append(self._random.standard_normal((*shape, NOISE_WIDTH), np.float32))
            else:
                values = np.array([window[name] for window in vectors])
                parts.append(
                    DISTURBANCES[name](values, self._random) if name in DISTURBANCES else values
                )
        return replace(batch, inputs=np.concatenate(parts, axis=-1, dtype=np.float32))

    def _window(self, batch: Batch, row: int) -> tuple[Floats, Floats, Floats, dict[str, Floats]]:
        """Fill one row's targets, and return its keypoints, its clock and its other inputs."""
        random = self._random
        track, first = self._choose()
        speed = np.exp(random.uniform(*np.log(self._recipe.speeds)))
        pace = STEP_SECONDS[random.integers(len(STEP_SECONDS))]
        gaps = pace * (1 + 0.5 * random.poisson(0.6 * (random.random() < 0.2), self._steps))
        moments = first + (np.cumsum(gaps) - gaps[0]) * speed
        # The speed also drifts within the window, or else a clock would do after the first second.
        sway, swing, phase = random.uniform((0, 1, 0), (0.25, 3, 2 * np.pi))

        def clock(moment: Floats) -> Floats:
            return np.asarray((moment + sway / swing * np.sin(swing * moment + phase)) / speed)

        now = clock(moments)
        for performance in track.performances:
            if performance.times[0] <= moments[-1] and performance.times[-1] + AFTERMATH >= first:
                self._teach(batch, row, performance, clock(performance.times), now)
        folded, known = _fold(track, moments)
        for start, end in track.doubtful:
            untaught = batch.taught[row] == UNKNOWN
            batch.classes[row, (folded >= start) & (folded <= end) & untaught] = UNKNOWN
        batch.classes[row, ~known] = batch.taught[row, ~known] = UNKNOWN
        batch.times[row, ~known] = batch.passed[row, ~known] = np.nan
        batch.resumable[row] |= batch.taught[row, 0] == UNKNOWN

        place = np.interp(folded, track.stamps, np.arange(len(track.stamps)))
        own, partner = _between(track.own, place), _between(track.partner, place)
        idle = (batch.taught[row] == UNKNOWN).all()
        vectors = {name: each[place.round().astype(int)] for name, each in track.vectors.items()}
        facing_camera = _faces_camera(vectors)
        if not facing_camera and random.random() < self._recipe.turn:
            reaching = any(self._actions[p.action].reach for p in track.performances)
            own, partner = turn(own, partner, random, to_camera=reaching and random.random() < 0.2)
        alone = 0.15 if facing_camera else 0.7
        if self._bystanders and random.random() < (0.3 * idle if partner.any() else alone):
            partner = self._stand_in(own, moments)
        return own, partner, now, vectors

    def _choose(self) -> tuple[ActorSteps, float]:
        """Return a track and the moment at which the window begins: the paper's crop."""
        random = self._random
        if self._idle and random.random() < IDLE_SHARE:
            track = self._idle[self._draw(self._idle_odds)]
            return track, random.uniform(
                track.stamps[0], max(track.stamps[-1] - 1, track.stamps[0])
            )
        action = self._draw(self._action_odds)
        track, performance = self._performed[action][self._draw(self._odds[action])]
        start, end = performance.times[[0, -1]]
        has_margin = track.performances[0].times[0] - track.stamps[0] >= SHORTEST_MARGIN
        if has_margin and random.random() < WAITING_SHARE:
            return track, track.stamps[0] - 2 * self._steps * USUAL_STEP
        kind = random.random()
        if kind < self._recipe.crop:
            first = random.uniform(start, start + 0.8 * (end - start))
        elif kind < self._recipe.crop + 0.25:
            first = start
        else:
            first = start - LONGEST_LEAD_IN * random.random() ** 1.5
        return track, min(first if has_margin else max(first, track.stamps[0]), track.stamps[-1])

    def _draw(self, summed_odds: Floats) -> int:
        return int(np.searchsorted(summed_odds, self._random.random() * summed_odds[-1]))

    def _teach(
        self, batch: Batch, row: int, performance: Performance, times: Floats, now: Floats
    ) -> None:
        place, action = performance.action, self._actions[performance.action]
        started = now >= times[0] - 1e-6
        taught = started & (now <= times[-1] + AFTERMATH)
        batch.classes[row, started & (now <= times[-1] + 1e-6)] = place
        batch.taught[row, taught] = place
        # The events that come. Progress stays where the last of them left it.
        count = len(action.phases) if performance.met else action.offer or 0
        batch.progress[row, taught] = action.progress(times, now[taught]).clip(
            max=action.boundaries[count]
        )
        unclear = STILL_IDLE_REACH * action.reach if action.reach else STILL_IDLE
        blurred = (batch.progress[row] < unclear) | (np.abs(now - times[-1] - BLUR) < BLUR)
        batch.classes[row, taught & blurred] = UNKNOWN
        first, ahead = self._offsets[place], times[1 : count + 1] - now[taught, None]
        batch.times[row, taught] = batch.passed[row, taught] = np.nan
        batch.times[row, taught, first : first + count] = np.arcsinh(ahead / TIME_SCALE)
        batch.passed[row, taught, first : self._offsets[place + 1]] = 0
        batch.passed[row, taught, first : first + count] = ahead < 0
        if action.offer is not None and not performance.met:
            batch.resumable[row] |= times[action.offer] < now[0] < times[-1]

    def _stand_in(self, own: Floats, moments: Floats) -> Floats:
        """Return someone from elsewhere, mostly face to face, so that company says little."""
        random = self._random
        other = self._bystanders[random.integers(len(self._bystanders))]
        since = bounce(moments - moments[0] + random.uniform(0, 60), float(np.ptp(other.stamps)))
        place = np.interp(other.stamps[0] + since, other.stamps, np.arange(len(other.stamps)))
        partner = _between(other.own, place)
        (hips, other_hips), sizes, facings = body_frame(np.array([own[0], partner[0]]))
        side, heading = np.where((facings > 0) == (random.random(2) < 0.8), 1, -1)
        offset = side * (1.8 + 5 * random.random() ** 2), random.uniform(-0.4, 0.4)
        body = (partner[..., :2] - other_hips) / sizes[1] * (-side * heading, 1)
        partner[..., :2] = hips + (body + offset) * sizes[0]
        return partner[:, MIRRORED] if side == heading else partner


def _faces_camera(vectors: dict[str, Floats]) -> bool:
    return bool(vectors["hand"].any(axis=1).mean() > 0.5)


def _idle_seconds(track: ActorSteps) -> float:
    acting = sum(p.times[-1] - p.times[0] for p in track.performances)
    return float(track.stamps[-1] - track.stamps[0] - acting)


def _fold(track: ActorSteps, moments: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Bring moments beyond the track into it, by playing its idle ends back and forth.

    Clips that are trimmed alike would otherwise teach that actions start at a fixed time. Also
    returns which moments have a pose.
    """
    first, last = track.stamps[[0, -1]]
    performances: tuple[Performance, ...] = track.performances
    before = (min(performances[0].times[0], last) if performances else last) - first
    after = last - (max(performances[-1].times[-1], first) if performances else first)
    folded, known = moments.copy(), np.ones(len(moments), bool)
    for edge, margin, inwards in ((first, before, 1), (last, after, -1)):
        beyond = (edge - moments) * inwards
        if margin >= SHORTEST_MARGIN:
            folded[beyond > 0] = edge + inwards * bounce(beyond[beyond > 0], margin)
        else:
            known &= beyond <= USUAL_STEP / 2
    return folded, known


def _between(keypoints: Floats, place: Floats) -> Floats:
    """Interpolate between steps, except across a jump, as when the partner changes."""
    lower = place.astype(int)
    before, after = keypoints[lower], keypoints[np.minimum(lower + 1, len(keypoints) - 1)]
    share = (place - lower).astype(np.float32)
    torso = np.abs(before[:, 5, :2] - before[:, 11, :2]).sum(axis=1)
    jumps = np.abs(after[:, 11, :2] - before[:, 11, :2]).sum(axis=1) >= torso
    share[jumps] = share[jumps].round()
    return np.asarray(before * (1 - share[:, None, None]) + after * share[:, None, None])
