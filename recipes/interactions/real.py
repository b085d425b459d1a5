"""Scores what is published of real people, each by a model that never saw them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from action_understanding.evaluation.progress.matching import match_announcements
from action_understanding.evaluation.progress.replay import Replay
from action_understanding.evaluation.statistics import ratio
from action_understanding.records import IDLE
from recipes.interactions.played import Played
from recipes.tally import Tally, figure, share

FORECAST_LEADS = (0.1, 0.4)
BINS = (0.5, 0.7, 0.9, 1.01)


def by_action(played: Iterable[Played]) -> dict[str, dict[str, Any]]:
    """Return each action's recall and precision."""
    verdicts: dict[str, list[str]] = defaultdict(list)
    for each in played:
        for action, verdict in each.verdicts:
            verdicts[action].append(verdict)
    return {
        action: {
            "recall": share([v == "found" for v in own if v != "false"]),
            "precision": share([v == "found" for v in own if v != "missed"]),
        }
        for action, own in sorted(verdicts.items())
    }


def without_action(sets: Mapping[str, Sequence[Played]]) -> list[Played]:
    """Return the recordings in which nobody performs one of the model's actions."""
    return [
        each
        for name, played in sets.items()
        for each in played
        if not each.recording.instances and (name != "television" or each.kind == IDLE)
    ]


def score_real(sets: Mapping[str, Sequence[Played]]) -> dict[str, Any]:
    """Return the figures of the real sets, by their names in `Material`."""
    near = [each for each in sets["gestures"] if "_1m_" in each.recording.source.name]
    idle = without_action(sets)
    groups, minutes = [each.recording.group for each in idle], [each.minutes for each in idle]
    offers = [len({actor.action_id for _, actor in each.offers}) for each in idle]
    television = sets["television"]
    return {
        "false_offers": {
            "gestures_at_1_m": share([bool(each.offers) for each in near]),
            "stop": share([bool(each.offers) for each in sets["gestures"] if each.kind == "stop"]),
            "signing": share([bool(each.offers) for each in sets["signing"]]),
            "pairs": share([bool(each.offers) for each in (*sets["ut"], *sets["hand_overs"])]),
        },
        "gestures": by_action(sets["gestures"]),
        "gestures_at_1_m": by_action(near),
        "all": by_action(each for played in sets.values() for each in played),
        "television": {
            "handshakes": share(
                [e.started("handshake") for e in television if e.kind == "handshake"]
            ),
            "false": share([e.started("handshake") for e in television if e.kind != "handshake"]),
        },
        "hand_overs": {
            **by_action(sets["hand_overs"]).get("hand_over", {}),
            "started": share([each.started("hand_over") for each in sets["hand_overs"]]),
            "called_handshakes": share([each.started("handshake") for each in sets["hand_overs"]]),
        },
        "without_action": {
            "minutes": sum(minutes),
            "starts_a_minute": ratio(groups, [len(each.announced) for each in idle], minutes),
            "offers_an_hour": ratio(groups, offers, np.divide(minutes, 60)),
        },
        "confidence": score_confidence(
            e for name in ("ut", "gestures", "hand_overs") for e in sets[name]
        ),
    }


def score_confidence(played: Iterable[Played]) -> dict[str, Any]:
    """Return how often a published action is the labelled one, by its `confidence`."""
    cases = np.array(
        [
            (
                actor.confidence,
                any(
                    (i.label.action, True) == (actor.action, actor.actor_id in i.actor_ids)
                    and i.label.start <= result.stamp <= i.label.end
                    for i in each.recording.instances
                ),
            )
            for each in played
            for result in each.results
            for actor in result.actors
            if actor.action_id
        ]
    )
    bins = np.searchsorted(BINS, cases[:, 0], side="right")
    return {f"under_{BINS[b]}": cases[bins == b].mean(axis=0).tolist() for b in np.unique(bins)}


def score_handshakes(replays: Sequence[Replay]) -> dict[str, Any]:
    """Return how early contact is announced between people, and how well it is forecast."""
    leads: Tally = []
    errors: Tally = []
    for row in (row for replay in replays for row in match_announcements(replay)[0]):
        if row.action != "handshake":
            continue
        place = row.takes[0].action.events.index("contact")
        contact = row.takes[0].times[place]
        leads.append((row.group, max((contact - m.start for m in row.matches), default=-np.inf)))
        for take in row.takes:
            ahead = contact - take.stamps
            near = (ahead >= FORECAST_LEADS[0]) & (ahead <= FORECAST_LEADS[1])
            off = np.abs(take.forecasts[near, place - 1, 1] - ahead[near])
            errors += [(row.group, each) for each in np.where(np.isnan(off), np.inf, off)]
    return {
        "lead": figure(leads, np.median),
        "forecast_error": figure(errors, np.median),
        "forecast_made": figure(errors, lambda values: np.isfinite(values).mean()),
    }
