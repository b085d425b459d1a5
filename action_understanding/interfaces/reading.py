"""Messages to records, whether they come from rclpy or from a bag."""

from __future__ import annotations

from typing import Any

import numpy as np

from action_understanding import records
from action_understanding.errors import SourceError
from action_understanding.interfaces.origin import BILLION, Origin, to_nanoseconds
from action_understanding.records import Floats

PHASE_KINDS: tuple[records.PhaseKind, ...] = ("none", "telic", "atelic")
HANDS: tuple[records.Hand, ...] = ("unknown", "left", "right", "both")
LOCATION_SOURCES: tuple[records.LocationSource, ...] = ("body_size", "depth")
"""In the order of the messages' constants. The sources count from 1."""

PALMS = "palms"
"""The named vector in which both palms' locations travel."""


def tubes_record(message: Any) -> records.Tubes:
    """Read observations, and refuse those that would spoil a stage's state."""
    if not (message.width and message.height):
        raise SourceError("the tubes give no image size: set width and height")
    if len({actor.actor_id for actor in message.actors} - {0}) != len(message.actors):
        raise SourceError("an actor_id is 0 or repeated: give each actor its own, from 1")
    return records.Tubes(
        Origin.of(message).seconds,
        message.width,
        message.height,
        tuple(map(_observation, message.actors)),
        message.epoch,
        _vectors(message.features),
    )


def _observation(actor: Any) -> records.Observation:
    features, palms = _vectors(actor.features), None
    if len(values := features.pop(PALMS, ())) == 26:
        left, right = (
            _place(int(row[0]), row[1:4], row[4:]) for row in np.reshape(values, (2, -1))
        )
        palms = (left, right) if left and right else None
    return records.Observation(
        actor.actor_id,
        _checked(_box_record(actor.box)),
        _checked(actor.keypoints).reshape(17, 3),
        _checked(actor.pose_3d).reshape(17, 3),
        float(_checked(actor.pose_age)),
        features,
        _location(actor.position),
        palms,
    )


def progress_record(message: Any) -> records.Progress:
    """Read everyone's progress. The events travel on their own topic, and are left empty."""
    actors = tuple(map(actor_record, message.actors))
    return records.Progress(Origin.of(message).seconds, actors, ())


def actor_record(actor: Any) -> records.ActorProgress:
    """Read one person's progress."""
    candidates = tuple(
        records.Candidate(
            c.action, c.probability, _forecasts(c), c.target_id, c.target == actor.TARGET_ROBOT
        )
        for c in getattr(actor, "candidates", ())  # Bags of release 0.1 have none.
    )
    return records.ActorProgress(
        actor_id=actor.actor_id,
        box=_box_record(actor.box),
        confidence=actor.confidence,
        action=actor.action,
        action_id=actor.action_id,
        progress=actor.progress,
        progress_spread=actor.progress_spread,
        phase=actor.phase,
        phase_kind=PHASE_KINDS[actor.phase_kind],
        passed=tuple(actor.passed),
        upcoming=_forecasts(actor),
        target_id=actor.target_id,
        at_robot=actor.target == actor.TARGET_ROBOT,
        hand=HANDS[actor.hand],
        position=_location(actor.position),
        hand_position=_location(actor.hand_position),
        contact_position=_location(actor.contact_position),
        candidates=candidates,
    )


def _forecasts(message: Any) -> tuple[records.Forecast, ...]:
    return tuple(
        records.Forecast(
            f.event, *(to_nanoseconds(t) / BILLION for t in (f.expected, f.earliest, f.latest))
        )
        for f in message.upcoming
    )


def intent_record(message: Any) -> records.Intent:
    """Read everyone's intent."""
    actors = tuple(
        records.ActorIntent(
            actor_id=actor.actor_id,
            valid=actor.valid,
            normal=actor.normal,
            hidden=actor.hidden,
            overt=actor.overt,
            cue_weights={entry.cue: entry.weight for entry in actor.cue_weights},
            engaging=actor.engaging,
        )
        for actor in message.actors
    )
    return records.Intent(Origin.of(message).seconds, message.act, actors)


def _vectors(features: Any) -> dict[str, Floats]:
    return {feature.name: _checked(feature.values) for feature in features}


def _location(message: Any) -> records.Location | None:
    point = message.point
    return _place(message.source, (point.x, point.y, point.z), message.covariance)


def _place(source: int, point: Any, covariance: Any) -> records.Location | None:
    if not 1 <= source <= len(LOCATION_SOURCES):
        return None
    return records.Location(
        _checked(point), _checked(covariance).reshape(3, 3), LOCATION_SOURCES[source - 1]
    )


def _box_record(box: Any) -> Floats:
    return np.array([box.x1, box.y1, box.x2, box.y2], np.float32)


def _checked(values: Any) -> Floats:
    checked = np.array(values, np.float32)
    if not np.isfinite(checked).all():
        raise SourceError("the tubes hold a NaN or an infinity: correct their publisher")
    return checked
