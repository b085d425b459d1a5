"""Records to messages. No NaN or infinity passes."""

from __future__ import annotations

import math
from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from action_understanding import records
from action_understanding.interfaces.origin import Origin
from action_understanding.interfaces.reading import HANDS, LOCATION_SOURCES, PALMS, PHASE_KINDS
from action_understanding.records import Floats


class MessageBuilder:
    """Builds messages from `types`: the generated `msg` module, or the classes for a bag."""

    def __init__(self, types: Any) -> None:
        self._types = types

    def tubes_message(self, tubes: records.Tubes, origin: Origin) -> Any:
        """Return the tube stage's answer as a message."""
        actors = [
            self._types.Tube(
                actor_id=actor.actor_id,
                box=self._box_message(actor.box),
                keypoints=_flat(actor.keypoints),
                pose_3d=_flat(actor.pose_3d),
                pose_age=_number(actor.pose_age),
                features=self._features({**actor.features, **_palms(actor)}),
                **self._locations(position=actor.position),
            )
            for actor in tubes.actors
        ]
        return self._types.TubeArray(
            **origin.fields,
            width=tubes.width,
            height=tubes.height,
            actors=actors,
            features=self._features(tubes.features),
        )

    def progress_message(self, progress: records.Progress, origin: Origin) -> Any:
        """Return the progress stage's answer as a message, without its events."""
        actors = [self.actor_message(actor, origin) for actor in progress.actors]
        return self._types.ActionProgressArray(**origin.fields, actors=actors)

    def actor_message(self, actor: records.ActorProgress, origin: Origin) -> Any:
        """Return one person's progress as a message."""
        candidates = [
            self._types.Candidate(
                action=each.action,
                probability=_number(each.probability),
                upcoming=self._forecasts(each.upcoming, origin),
                **self._target(each),
            )
            for each in actor.candidates
        ]
        return self._types.ActorProgress(
            actor_id=actor.actor_id,
            box=self._box_message(actor.box),
            action=actor.action,
            action_id=actor.action_id,
            confidence=_number(actor.confidence),
            progress=_number(actor.progress),
            progress_spread=_number(actor.progress_spread),
            phase=actor.phase,
            phase_kind=PHASE_KINDS.index(actor.phase_kind),
            passed=list(actor.passed),
            upcoming=self._forecasts(actor.upcoming, origin),
            candidates=candidates,
            hand=HANDS.index(actor.hand),
            **self._target(actor),
            **self._locations(
                position=actor.position,
                hand_position=actor.hand_position,
                contact_position=actor.contact_position,
            ),
        )

    def event_message(
        self, event: records.Event, actor: records.ActorProgress | None, origin: Origin
    ) -> Any:
        """Return an event as a message. `actor` is its action as last seen, with the target."""
        return self._types.ActionEvent(
            **origin.fields,
            name=event.name,
            stamp=origin.stamp_at(event.stamp),
            actor_id=event.actor_id,
            action_id=event.action_id,
            action=event.action,
            **(self._target(actor) if actor else {}),
        )

    def intent_message(self, intent: records.Intent, origin: Origin) -> Any:
        """Return the intent stage's answer as a message."""
        actors = [
            self._types.ActorIntent(
                actor_id=actor.actor_id,
                valid=bool(actor.valid)
                and math.isfinite(actor.normal + actor.hidden + actor.overt),
                normal=_number(actor.normal),
                hidden=_number(actor.hidden),
                overt=_number(actor.overt),
                engaging=bool(actor.engaging),
                cue_weights=[
                    self._types.CueWeight(cue=cue, weight=_number(weight))
                    for cue, weight in actor.cue_weights.items()
                ],
            )
            for actor in intent.actors
        ]
        return self._types.HiddenIntentArray(**origin.fields, act=intent.act, actors=actors)

    def _forecasts(self, upcoming: Sequence[records.Forecast], origin: Origin) -> list[Any]:
        return [
            self._types.Forecast(
                event=forecast.event,
                expected=origin.stamp_at(forecast.expected),
                earliest=origin.stamp_at(forecast.earliest),
                latest=origin.stamp_at(forecast.latest),
            )
            for forecast in upcoming
            if math.isfinite(forecast.expected + forecast.earliest + forecast.latest)
        ]

    def _features(self, vectors: Mapping[str, Floats]) -> list[Any]:
        return [
            self._types.Feature(name=name, values=array("f", _flat(values).tobytes()))
            for name, values in vectors.items()
        ]

    def _locations(self, **places: records.Location | None) -> dict[str, Any]:
        messages = {}
        for name, place in places.items():
            if place and np.isfinite(place.point).all():
                message = messages[name] = self._types.Location(
                    source=LOCATION_SOURCES.index(place.source) + 1,
                    covariance=_flat(place.covariance),
                )
                x, y, z = place.point.tolist()
                message.point = type(message.point)(x=x, y=y, z=z)
        return messages

    def _target(self, actor: records.ActorProgress | records.Candidate) -> dict[str, int]:
        if actor.at_robot:
            return {"target": self._types.ActorProgress.TARGET_ROBOT}
        if actor.target_id:
            return {"target": self._types.ActorProgress.TARGET_ACTOR, "target_id": actor.target_id}
        return {}

    def _box_message(self, box: Floats) -> Any:
        x1, y1, x2, y2 = map(_number, box)
        return self._types.Box(x1=x1, y1=y1, x2=x2, y2=y2)


def _palms(actor: records.Observation) -> dict[str, Floats]:
    rows = [
        [LOCATION_SOURCES.index(palm.source) + 1, *palm.point, *palm.covariance.flat]
        for palm in actor.palms or ()
    ]
    return {PALMS: np.array(rows)} if rows else {}


def _number(value: float) -> float:
    return float(value) if math.isfinite(value) else 0.0


def _flat(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0).astype(np.float32).ravel()
