"""Scores rows that do not fit the model: other events, an unknown action, or no frames at all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from action_understanding.data.actions_file import event_times, is_met
from action_understanding.data.labels import Label
from action_understanding.data.recordings import Instance, Recording
from action_understanding.evaluation.progress.replay import (
    LATE_STARTS,
    Given,
    Replay,
    Take,
    frames_of,
    replay,
    true_progress,
)
from action_understanding.progress import ProgressStage
from action_understanding.progress.actions import Action, Phase
from action_understanding.records import IDLE, NOBODY

UNSEEN_RATE = 30
"""Moments a second at which a row is scored when the source has no frame for it."""

MOST_UNSEEN_MOMENTS = 1000


def scored_actions(
    labels: Sequence[Label], known: Sequence[Action], acts: Sequence[str]
) -> dict[str, Action]:
    """Return the model's actions, and a linear one for each other that is not an intent act."""
    actions = {action.name: action for action in known}
    lengths = defaultdict(list)
    for label in labels:
        if label.action not in (IDLE, *acts, *actions):
            lengths[label.action].append(label.end - label.start)
    return actions | {
        name: replace(Action.between(name, []), durations=(float(np.mean(seconds)),))
        for name, seconds in lengths.items()
    }


def labelled_part(action: Action, label: Label) -> Action:
    """Return the action with only the events that the row times, in the model's order.

    Phases around a missing event merge, and the events that remain keep their progress.
    """
    if not is_met(action, label):
        return action
    kept, latest = [0], label.start
    for index, name in enumerate(action.events[1:-1], 1):
        if label.events.get(name, -np.inf) >= latest:
            kept.append(index)
            latest = label.events[name]
    kept.append(len(action.phases))
    runs = [slice(first, last) for first, last in pairwise(kept)]
    # Waiting is no progress, so it must not count when it merges with a neighbour.
    lengths = [
        seconds * (k != action.offer or (k + 1 in kept and k in kept))
        for k, seconds in enumerate(action.durations)
    ]
    phases = (
        Phase(", ".join(p.name for p in run), len(run) > 1 or run[0].telic)
        for run in (action.phases[run] for run in runs)
    )
    events = tuple(action.events[index] for index in kept)
    return Action(action.name, events, tuple(phases), tuple(sum(lengths[r]) for r in runs))


def blank_take(
    label: Label, action: Action, actor_id: int, stamps: Sequence[float], given: float = 0.0
) -> Take:
    """Return a take in which nothing was reported. `given` fills the fresh-start estimates."""
    action = labelled_part(action, label)
    events = {name: label.events[name] for name in action.events[1:-1] if name in label.events}
    times = event_times(action, replace(label, events=events))
    count = min(int((label.end - label.start) * UNSEEN_RATE) + 2, MOST_UNSEEN_MOMENTS)
    moments = np.array(stamps) if len(stamps) else np.linspace(label.start, label.end, count)
    forecasts = np.full((len(moments), len(action.phases), 3), np.nan)
    runs = {}
    for missed in (0.0, *LATE_STARTS):
        first = int(missed * len(moments))
        estimates = np.full(len(moments) - first, given)
        runs[missed] = Given(first, estimates, np.ones_like(estimates), forecasts[first:])
    truth = true_progress(action, label, times, moments)
    return Take(
        label, action, actor_id, times, moments, truth, runs, np.zeros_like(truth), forecasts, {}
    )


def replay_every_row(
    recording: Recording, stage: ProgressStage, actions: Mapping[str, Action]
) -> Replay:
    """Replay a recording, with takes for every row whose action is among `actions`."""
    rows = [each for each in recording.instances if each.label.action in actions]
    filled = [_with_every_event(each, stage.actions) for each in rows]
    played = replay(replace(recording, instances=tuple(filter(None, filled))), stage)
    by_label = defaultdict(list)
    for take in played.takes:
        by_label[id(take.label)].append(take)
    takes = []
    for row, stand_in in zip(rows, filled, strict=True):
        stamps = [tubes.stamp for tubes in recording.tubes[frames_of(row.label, recording.tubes)]]
        heard = {take.actor_id: take for take in by_label[id(stand_in.label)]} if stand_in else {}
        for actor_id in row.actor_ids or (NOBODY,):
            blank = blank_take(row.label, actions[row.label.action], actor_id, stamps)
            takes.append(_narrowed(heard[actor_id], blank) if actor_id in heard else blank)
    return replace(played, recording=recording, takes=takes)


def _with_every_event(row: Instance, known: Mapping[str, Action]) -> Instance | None:
    """Give the row the model's events, at any times: `_narrowed` puts the true ones back."""
    if row.label.action not in known:
        return None
    events = dict.fromkeys(known[row.label.action].events[1:-1], row.label.start)
    return replace(row, label=replace(row.label, events=events))


def _narrowed(heard: Take, blank: Take) -> Take:
    """Return the model's answers beside the truth of `blank`, for the events that it has."""
    kept = [heard.action.events.index(name) - 1 for name in blank.action.events[1:]]
    return replace(
        blank,
        given={key: replace(run, times=run.times[:, kept]) for key, run in heard.given.items()},
        reported=heard.reported,
        forecasts=heard.forecasts[:, kept],
        halfway=heard.halfway,
    )
