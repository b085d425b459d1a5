"""One frame's result as one line of JSON."""

from __future__ import annotations

import json
import math
from typing import Any

from action_understanding.records import ActorIntent, ActorProgress, Result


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
        "upcoming": {
            forecast.event: {
                "in": _number(forecast.expected - stamp, 3),
                "low": _number(forecast.earliest - stamp, 3),
                "high": _number(forecast.latest - stamp, 3),
            }
            for forecast in actor.upcoming
        },
        "target_id": actor.target_id,
        "at_robot": actor.at_robot,
        "hand": actor.hand,
    }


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
