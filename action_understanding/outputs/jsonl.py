"""One frame's result as one line of JSON."""

from __future__ import annotations

import json
import math
from typing import Any

from action_understanding.records import ActorIntent, ActorProgress, Candidate, Location, Result


def json_line(result: Result) -> str:
    """Return the line, without a line break. docs/run.md describes its keys."""
    stamp = result.tubes.stamp
    intents = {actor.actor_id: actor for actor in result.intent.actors}
    line = {
        "stamp": round(stamp, 6),
        "actors": [
            _actor(actor, stamp)
            | {"intent": _intent(result.intent.act, intents.get(actor.actor_id))}
            for actor in result.progress.actors
        ],
        "events": [
            {
                "id": event.actor_id,
                "action": event.action,
                "name": event.name,
                "action_id": event.action_id,
                "stamp": round(event.stamp, 6),
            }
            for event in result.progress.events
        ],
    }
    return json.dumps(line)


def _number(value: float, digits: int = 4) -> float | None:
    """Round a number. JSON has no word for one that is not finite."""
    return round(float(value), digits) + 0.0 if math.isfinite(value) else None


def _actor(actor: ActorProgress, stamp: float) -> dict[str, Any]:
    return {
        "id": actor.actor_id,
        "box": [round(float(value)) for value in actor.box],
        "action": actor.action,
        "action_id": actor.action_id,
        "confidence": _number(actor.confidence),
        "progress": _number(actor.progress),
        "progress_spread": _number(actor.progress_spread),
        "phase": actor.phase,
        "passed": list(actor.passed),
        **_outlook(actor, stamp),
        "hand": actor.hand,
        "position": _point(actor.position),
        "hand_position": _point(actor.hand_position),
        "candidates": [
            {
                "action": each.action,
                "probability": _number(each.probability),
                **_outlook(each, stamp),
            }
            for each in actor.candidates
        ],
    }


def _outlook(doing: ActorProgress | Candidate, stamp: float) -> dict[str, Any]:
    return {
        "upcoming": {
            forecast.event: {
                "in": _number(forecast.expected - stamp, 3),
                "low": _number(forecast.earliest - stamp, 3),
                "high": _number(forecast.latest - stamp, 3),
            }
            for forecast in doing.upcoming
        },
        "target_id": doing.target_id,
        "at_robot": doing.at_robot,
    }


def _point(place: Location | None) -> list[float | None] | None:
    return [_number(value, 3) for value in place.point] if place else None


def _intent(act: str, intent: ActorIntent | None) -> dict[str, Any]:
    intent = intent or ActorIntent(0, False, 1.0, 0.0, 0.0, {})
    return {
        "act": act,
        "valid": bool(intent.valid),
        "normal": _number(intent.normal),
        "hidden": _number(intent.hidden),
        "overt": _number(intent.overt),
        "engaging": bool(intent.engaging),
        "cues": {cue: _number(weight) for cue, weight in intent.cue_weights.items()},
    }
