"""Records to messages and back. No NaN or infinity passes in either direction."""

from __future__ import annotations

import math
from array import array
from typing import TYPE_CHECKING, Any

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from action_understanding import msg, records
from action_understanding.errors import SourceError
from action_understanding.ros.origin import BILLION, Origin, to_nanoseconds

if TYPE_CHECKING:
    from action_understanding.records import Floats, Pixels

PHASE_KINDS: tuple[records.PhaseKind, ...] = ("none", "telic", "atelic")
"""In the order of the message's `PHASE_` constants."""


def image_message(image: Pixels, header: Header) -> Image:
    """Return a BGR picture as a message."""
    height, width = image.shape[:2]
    # Any other kind of buffer is checked byte by byte.
    data = array("B")
    data.frombytes(np.ascontiguousarray(image).data)
    return Image(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )


def tubes_message(tubes: records.Tubes, origin: Origin) -> msg.TubeArray:
    """Return the tube stage's answer as a message."""
    actors = [
        msg.Tube(
            actor_id=actor.actor_id,
            box=_box_message(actor.box),
            keypoints=_flat(actor.keypoints),
            pose_3d=_flat(actor.pose_3d),
            pose_age=_number(actor.pose_age),
            features=[
                msg.Feature(name=name, values=array("f", _flat(values).tobytes()))
                for name, values in actor.features.items()
            ],
        )
        for actor in tubes.actors
    ]
    return msg.TubeArray(**origin.fields, width=tubes.width, height=tubes.height, actors=actors)


def tubes_record(message: msg.TubeArray) -> records.Tubes:
    """Read observations, and refuse those that would spoil a stage's state."""
    if not (message.width and message.height):
        raise SourceError("the tubes give no image size: set width and height")
    if len({actor.actor_id for actor in message.actors} - {0}) != len(message.actors):
        raise SourceError("an actor_id is 0 or repeated: give each actor its own, from 1")
    actors = tuple(
        records.Observation(
            actor.actor_id,
            _checked(_box_record(actor.box)),
            _checked(actor.keypoints).reshape(17, 3),
            _checked(actor.pose_3d).reshape(17, 3),
            float(_checked(actor.pose_age)),
            {feature.name: _checked(feature.values) for feature in actor.features},
        )
        for actor in message.actors
    )
    stamp = Origin.of(message).seconds
    return records.Tubes(stamp, message.width, message.height, actors, message.epoch)


def progress_message(progress: records.Progress, origin: Origin) -> msg.ActionProgressArray:
    """Return the progress stage's answer as a message, without its events."""
    actors = [actor_message(actor, origin) for actor in progress.actors]
    return msg.ActionProgressArray(**origin.fields, actors=actors)


def actor_message(actor: records.ActorProgress, origin: Origin) -> msg.ActorProgress:
    """Return one person's progress as a message."""
    upcoming = [
        msg.Forecast(
            event=forecast.event,
            expected=origin.stamp_at(forecast.expected),
            earliest=origin.stamp_at(forecast.earliest),
            latest=origin.stamp_at(forecast.latest),
        )
        for forecast in actor.upcoming
        if math.isfinite(forecast.expected + forecast.earliest + forecast.latest)
    ]
    return msg.ActorProgress(
        actor_id=actor.actor_id,
        box=_box_message(actor.box),
        action=actor.action,
        action_id=actor.action_id,
        confidence=_number(actor.confidence),
        progress=_number(actor.progress),
        progress_spread=_number(actor.progress_spread),
        phase=actor.phase,
        phase_kind=PHASE_KINDS.index(actor.phase_kind),
        passed=list(actor.passed),
        upcoming=upcoming,
        **_target(actor),
    )


def progress_record(message: msg.ActionProgressArray) -> records.Progress:
    """Read everyone's progress. The events travel on their own topic, and are left empty."""
    actors = tuple(map(actor_record, message.actors))
    return records.Progress(Origin.of(message).seconds, actors, ())


def actor_record(actor: msg.ActorProgress) -> records.ActorProgress:
    """Read one person's progress."""
    upcoming = tuple(
        records.Forecast(
            f.event, *(to_nanoseconds(t) / BILLION for t in (f.expected, f.earliest, f.latest))
        )
        for f in actor.upcoming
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
        upcoming=upcoming,
        target_id=actor.target_id,
        at_robot=actor.target == msg.ActorProgress.TARGET_ROBOT,
    )


def event_message(
    event: records.Event, actor: records.ActorProgress | None, origin: Origin
) -> msg.ActionEvent:
    """Return an event as a message. `actor` is its action as last seen, which has the target."""
    return msg.ActionEvent(
        **origin.fields,
        name=event.name,
        stamp=origin.stamp_at(event.stamp),
        actor_id=event.actor_id,
        action_id=event.action_id,
        action=event.action,
        **(_target(actor) if actor else {}),
    )


def intent_message(intent: records.Intent, origin: Origin) -> msg.HiddenIntentArray:
    """Return the intent stage's answer as a message."""
    actors = [
        msg.ActorIntent(
            actor_id=actor.actor_id,
            valid=bool(actor.valid) and math.isfinite(actor.normal + actor.hidden + actor.overt),
            normal=_number(actor.normal),
            hidden=_number(actor.hidden),
            overt=_number(actor.overt),
            cue_weights=[
                msg.CueWeight(cue=cue, weight=_number(weight))
                for cue, weight in actor.cue_weights.items()
            ],
        )
        for actor in intent.actors
    ]
    return msg.HiddenIntentArray(**origin.fields, act=intent.act, actors=actors)


def intent_record(message: msg.HiddenIntentArray) -> records.Intent:
    """Read everyone's intent."""
    actors = tuple(
        records.ActorIntent(
            actor_id=actor.actor_id,
            valid=actor.valid,
            normal=actor.normal,
            hidden=actor.hidden,
            overt=actor.overt,
            cue_weights={entry.cue: entry.weight for entry in actor.cue_weights},
        )
        for actor in message.actors
    )
    return records.Intent(Origin.of(message).seconds, message.act, actors)


def _target(actor: records.ActorProgress) -> dict[str, int]:
    if actor.at_robot:
        return {"target": msg.ActorProgress.TARGET_ROBOT}
    if actor.target_id:
        return {"target": msg.ActorProgress.TARGET_ACTOR, "target_id": actor.target_id}
    return {}


def _box_message(box: Floats) -> msg.Box:
    x1, y1, x2, y2 = map(_number, box)
    return msg.Box(x1=x1, y1=y1, x2=x2, y2=y2)


def _box_record(box: msg.Box) -> Floats:
    return np.array([box.x1, box.y1, box.x2, box.y2], np.float32)


def _number(value: float) -> float:
    return float(value) if math.isfinite(value) else 0.0


def _flat(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0).astype(np.float32).ravel()


def _checked(values: Any) -> Floats:
    checked = np.array(values, np.float32)
    if not np.isfinite(checked).all():
        raise SourceError("the tubes hold a NaN or an infinity: correct their publisher")
    return checked
