"""Plays recordings through the progress stage and notes what it says of each labelled action."""

from __future__ import annotations

import bisect
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.data.actions_file import event_times, is_met
from action_understanding.data.playback import SHORTEST_MARGIN, bounce
from action_understanding.progress import ProgressStage
from action_understanding.progress.estimator import Estimator
from action_understanding.progress.sampling import Sampler
from action_understanding.records import IDLE, NOBODY, Floats, Progress, Tubes

if TYPE_CHECKING:
    from action_understanding.data.labels import Label
    from action_understanding.data.recordings import Instance, Recording
    from action_understanding.progress.actions import Action
    from action_understanding.progress.estimator import Estimate
    from action_understanding.progress.model import ProgressModel

LATE_STARTS = (0.25, 0.5)
LONGEST_LEAD_IN = 2.0
TRIMMED_SECONDS = 1.0
"""A source whose first action starts sooner than this gets a longer, random lead-in."""

ROUNDING = 2e-3


@dataclass(frozen=True)
class Given:
    """Estimates from a fresh state, begun at a known moment of a known action.

    Attributes:
        first: The index of the first frame shown, among the action's.
        progress: For each frame from there on; 0 until the actor is first seen.
        spread: The deviation that the network claims for it.
        times: Its forecasts for the true action, (frames, events, 3); NaN until first seen.
    """

    first: int
    progress: Floats
    spread: Floats
    times: Floats


@dataclass(frozen=True)
class Take:
    """One actor's part in one labelled action. Arrays have an entry for each of its frames.

    Attributes:
        times: When the action's events truly happen.
        given: By the fraction of the action that was missed, from 0.
        reported: The published progress, or 0 where this action was not the one published.
        forecasts: The published seconds to each event as (frames, events, 3), or NaN.
        halfway: The class probabilities halfway through, or none if the actor was unseen.
    """

    label: Label
    action: Action
    actor_id: int
    times: Floats
    stamps: Floats
    truth: Floats
    given: dict[float, Given]
    reported: Floats
    forecasts: Floats
    halfway: dict[str, float]

    @property
    def foreseeable(self) -> list[bool]:
        """For each event after `start`, whether it comes. Those after an unmet offer do not."""
        count = len(self.action.phases) if is_met(self.action, self.label) else self.action.offer
        return [index < (count or 0) for index in range(len(self.action.phases))]


@dataclass(frozen=True)
class Announcement:
    """One published action tube, with the stamp of the frame in which each of its events fired."""

    actor_id: int
    action: str
    start: float
    end: float
    events: dict[str, float]


@dataclass(frozen=True)
class Replay:
    """Everything that is scored of one recording."""

    recording: Recording
    results: list[Progress]
    takes: list[Take]
    announcements: list[Announcement]


def replay(recording: Recording, stage: ProgressStage) -> Replay:
    """Run the stage over a recording whose actions are all known to its model."""
    stage.reset()
    results, estimates = [], []
    for tubes in _with_lead_in(recording):
        results.append(stage.update(tubes))
        estimates.append(dict(stage.estimates))
    announcements = announcements_in(results)
    results, estimates = results[-len(recording.tubes) :], estimates[-len(recording.tubes) :]
    takes = [
        take
        for instance in recording.instances
        for take in _takes(instance, recording.tubes, results, estimates, stage)
    ]
    return Replay(recording, results, takes, announcements)


def true_progress(action: Action, label: Label, times: Floats, stamps: Floats) -> Floats:
    """Return the progress in a row's frames, which goes no further than an unmet offer did."""
    most = 1.0 if is_met(action, label) else action.boundaries[action.offer]
    return np.asarray(action.progress(times, stamps).clip(max=most))


def frames_of(label: Label, tubes: Sequence[Tubes]) -> slice:
    """Return the frames from a row's start to its end, allowing for rounding in the table."""
    return slice(
        bisect.bisect_left(tubes, label.start - ROUNDING, key=lambda t: t.stamp),
        bisect.bisect_right(tubes, label.end + ROUNDING, key=lambda t: t.stamp),
    )


def _with_lead_in(recording: Recording) -> list[Tubes]:
    """Prolong a trimmed clip's idle opening, played to and fro, so that a clock earns nothing."""
    start = min((instance.label.start for instance in recording.instances), default=math.inf)
    if start > TRIMMED_SECONDS:
        return recording.tubes
    opening = [tubes for tubes in recording.tubes if tubes.stamp < start and tubes.actors]
    if not opening or (length := opening[-1].stamp - opening[0].stamp) < SHORTEST_MARGIN:
        return recording.tubes
    stamps = np.array([tubes.stamp for tubes in opening])
    later = [tubes for tubes in recording.tubes if tubes.stamp >= stamps[0]]
    random = np.random.default_rng([len(later), len(opening)])  # The same under any file name.
    pace = length / (len(opening) - 1)
    count = len(recording.tubes) - len(later) + int(random.uniform(0, LONGEST_LEAD_IN) / pace)
    back = np.arange(count, 0, -1) * pace
    shown = np.abs((stamps[0] + bounce(back, length))[:, None] - stamps).argmin(axis=1)
    moments = (stamps[0] - back).tolist()
    return [replace(opening[i], stamp=t) for i, t in zip(shown, moments, strict=True)] + later


def _takes(
    instance: Instance,
    tubes: Sequence[Tubes],
    results: Sequence[Progress],
    estimates: Sequence[dict[int, Estimate]],
    stage: ProgressStage,
) -> Iterator[Take]:
    label, action = instance.label, stage.actions[instance.label.action]
    frames = frames_of(label, tubes)
    stamps = np.array([t.stamp for t in tubes[frames]])
    if not len(stamps):
        return
    times = event_times(action, label)
    actor_ids = instance.actor_ids or (NOBODY,)
    given = {
        missed: _given(stage.model, action, tubes[frames], int(missed * len(stamps)), actor_ids)
        for missed in (0.0, *LATE_STARTS)
    }
    for actor_id in actor_ids:
        reported = np.zeros(len(stamps))
        forecasts = np.full((len(stamps), len(action.phases), 3), np.nan)
        for index, result in enumerate(results[frames]):
            for actor in result.actors:
                if actor.actor_id == actor_id and actor.action == action.name:
                    reported[index] = actor.progress
                    upcoming = [(f.earliest, f.expected, f.latest) for f in actor.upcoming]
                    forecasts[index, -len(upcoming) :] = np.array(upcoming) - result.stamp
        estimate = estimates[frames][(len(stamps) - 1) // 2].get(actor_id)
        names = [*stage.actions, IDLE]
        yield Take(
            label,
            action,
            actor_id,
            times,
            stamps,
            true_progress(action, label, times, stamps),
            {missed: runs[actor_id] for missed, runs in given.items()},
            reported,
            forecasts,
            dict(zip(names, estimate.probabilities.tolist(), strict=True)) if estimate else {},
        )


def _given(
    model: ProgressModel, action: Action, tubes: Sequence[Tubes], first: int, ids: Sequence[int]
) -> dict[int, Given]:
    count, place = len(tubes) - first, model.actions.index(action)
    shape = (count, len(action.phases), 3)
    runs = {i: Given(first, np.zeros(count), np.ones(count), np.full(shape, np.nan)) for i in ids}
    sampler, estimator = Sampler(), Estimator(model)
    newest: dict[int, tuple[float, Estimate]] = {}
    for index, frame in enumerate(tubes[first:]):
        samples = [sample for sample in sampler.update(frame) if sample.actor.actor_id in runs]
        for sample, estimate in zip(samples, estimator.update(samples), strict=True):
            newest[sample.actor.actor_id] = (frame.stamp, estimate)
        for actor_id, (stamp, estimate) in newest.items():
            run = runs[actor_id]
            likeliest = model.actions[estimate.probabilities[:-1].argmax()]
            run.progress[index] = likeliest.advance(estimate.expected_progress, frame.stamp - stamp)
            run.spread[index] = estimate.spread[place]
            run.times[index] = estimate.times[place] - (frame.stamp - stamp)
    return runs


def announcements_in(results: Sequence[Progress]) -> list[Announcement]:
    """Return each action tube that the results' events tell of."""
    by_id = defaultdict(list)
    for result in results:
        for event in result.events:
            by_id[event.action_id].append(replace(event, stamp=result.stamp))
    return [
        Announcement(
            events[0].actor_id,
            events[0].action,
            events[0].stamp,
            events[-1].stamp if events[-1].name in ("end", "aborted") else results[-1].stamp,
            {event.name: event.stamp for event in events},
        )
        for events in by_id.values()
    ]
