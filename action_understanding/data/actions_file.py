"""Works out each action's events and phases, from an actions file or from the labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from action_understanding.data.labels import Label, normalise_name
from action_understanding.errors import LabelError
from action_understanding.progress.actions import Action, Phase
from action_understanding.records import CONTACT, IDLE, OFFERED, Floats

LARGEST_FILE = 1 << 20
MOST_ACTIONS = 200
SHORTEST_PHASE = 1e-3
EXAMPLE = "[start, reaching: telic, contact, holding: atelic, end]"
MOST_LENIENCY = 4.0


def _leniency(text: str) -> float:
    if not 0 < (value := float(text)) <= MOST_LENIENCY:
        raise ValueError(text)
    return value


def _truth(text: object) -> bool:
    return yaml.constructor.SafeConstructor.bool_values[str(text).lower()]


TRAITS: Mapping[str, tuple[Callable[[Any], Any], str]] = {
    "aimed": (_truth, "true or false"),
    "leniency": (_leniency, f"a number above 0, up to {MOST_LENIENCY:g}"),
}
"""The fields of `Action` that a file may set: how each is read, and what it takes."""


def read_actions(path: Path) -> dict[str, Action]:
    """Read a YAML file that maps each action to its events, with a phase between each two."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise LabelError(f"{path} is over 1 MB: give an actions file")
        # The base loader keeps names such as `on` and `1` as they are written.
        content = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise LabelError(f"cannot read {path} ({error.strerror}): give an actions file") from error
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise LabelError(f"{path} is not valid YAML: correct it ({cause})") from error
    if not isinstance(content, dict) or not content:
        raise LabelError(f"{path} names no action: write lines such as `greet: {EXAMPLE}`")
    actions = [_parse(path, normalise_name(name), chain) for name, chain in content.items()]
    return {action.name: action for action in actions}


def _parse(path: Path, name: str, entry: object) -> Action:
    """Read a bare sequence, or a mapping that holds one beside the action's traits."""
    fields = entry if isinstance(entry, dict) else {"sequence": entry}
    fields = {normalise_name(key): value for key, value in fields.items()}
    sequence, traits = fields.pop("sequence", None), {}
    for key, value in fields.items():
        if key not in TRAITS:
            raise LabelError(
                f"{path}, action {name}: there is no key {key}: "
                f"choose from sequence, {', '.join(TRAITS)}"
            )
        read, expected = TRAITS[key]
        try:
            traits[key] = read(value)
        except (ValueError, TypeError, KeyError) as error:
            raise LabelError(f"{path}, action {name}: {key} is {value}: give {expected}") from error
    return replace(_parse_sequence(path, name, sequence), **traits)


def _parse_sequence(path: Path, name: str, chain: object) -> Action:
    def refuse(cause: str) -> LabelError:
        return LabelError(f"{path}, action {name}: {cause}, as in `{name}: {EXAMPLE}`")

    if not isinstance(chain, list) or len(chain) < 3 or len(chain) % 2 == 0:
        raise refuse("list events and phases in turn")
    if not all(isinstance(event, str) for event in chain[::2]):
        raise refuse("put an event between each two phases")
    events = tuple(map(normalise_name, chain[::2]))
    if events[0] != "start" or events[-1] != "end":
        raise refuse("begin with start and finish with end")
    if len(set(events)) < len(events) or "aborted" in events:
        raise refuse("name each event once, and none `aborted`")
    phases = []
    for entry in chain[1::2]:
        pair = (
            next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else ("", "")
        )
        kind = normalise_name(pair[1]) if isinstance(pair[1], str) else ""
        if kind not in ("telic", "atelic"):
            raise refuse("mark each phase as telic or atelic")
        phases.append(Phase(normalise_name(pair[0]), kind == "telic"))
    return Action(name, events, tuple(phases))


def define_actions(labels: Sequence[Label], known: Mapping[str, Action]) -> tuple[Action, ...]:
    """Return the labelled actions, with prototypes from their mean durations.

    An action that is not `known` gets the events in its rows, with telic phases between them.
    """
    rows: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        if label.action != IDLE:
            rows[label.action].append(label)
    if not rows:
        raise LabelError("every row's action is none: label at least one action")
    if len(rows) > MOST_ACTIONS:
        raise LabelError(f"there are {len(rows)} actions: keep to {MOST_ACTIONS} in one model")
    actions = []
    for name, instances in sorted(rows.items()):
        fullest = max(instances, key=lambda label: len(label.events.keys() - {OFFERED}))
        events = list(fullest.events)
        if (
            CONTACT in events
            and OFFERED not in events
            and any(OFFERED in i.events for i in instances)
        ):
            events.insert(events.index(CONTACT), OFFERED)
        action = known.get(name) or Action.between(name, events)
        lengths = np.array([np.diff(event_times(action, label)) for label in instances])
        met = [is_met(action, label) for label in instances]
        if any(met):
            lengths[np.logical_not(met), (action.offer or 0) + 1 :] = np.nan
        durations = np.nanmean(lengths, axis=0)
        actions.append(replace(action, durations=tuple(durations.tolist())))
    return tuple(actions)


def is_met(action: Action, label: Label) -> bool:
    """Tell whether a row runs to its end, and is not an offer whose hand went down untouched."""
    if action.offer is None or OFFERED not in label.events:
        return True
    return any(name in label.events for name in action.events[action.offer + 1 :])


def event_times(action: Action, label: Label) -> Floats:
    """Return when each of the action's events happens in a row, strictly rising.

    An offer without a time for `offered` did not wait. In one that is not met, the events that
    never came are put at the row's end.
    """
    given = {"start": label.start, **label.events, "end": label.end}
    if not is_met(action, label):
        given = dict.fromkeys(action.events[action.offer :], label.end) | given
    elif action.offer is not None:
        given.setdefault(OFFERED, given.get(CONTACT, label.start))
    where = f"row {label.row}, column"
    if unknown := [name for name in given if name not in action.events]:
        raise LabelError(
            f"{where} {unknown[0]}: {action.name} has only the events {', '.join(action.events)}: "
            "clear the cell, or add the event to the actions file"
        )
    if missing := [name for name in action.events if name not in given]:
        raise LabelError(f"{where} {missing[0]}: each {action.name} needs this time: fill it in")
    times = np.array([given[name] for name in action.events])
    for earlier, later, gap in zip(action.events, action.events[1:], np.diff(times), strict=False):
        if gap < 0:
            raise LabelError(
                f"{where} {later}: it must not come before {earlier}: correct the time"
            )
    return np.asarray(times + SHORTEST_PHASE * np.cumsum(np.diff(times, prepend=-np.inf) == 0))
