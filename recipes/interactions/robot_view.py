"""Scores the robot's-eye scenes: offers answered, look-alikes, events, and the hand's place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recipes.interactions.played import OFFERS, Played
from recipes.positions import WITHIN_80_PERCENT
from recipes.tally import Tally, figure, share

IN_TIME, EARLY, FORESEEN = 0.15, 0.25, 0.3
"""Seconds after the hand is out, before it, and before it for the forecast of its place."""

type Truth = Mapping[str, Any]


def score_robot_view(scenes: Sequence[tuple[Played, Truth]], on: Sequence[str]) -> dict[str, Any]:
    """Return shares of the scenes. Offers of an action that is not `on` are counted apart."""
    cases: dict[str, list[bool]] = defaultdict(list)
    places: dict[str, Tally] = defaultdict(list)
    for played, truth in scenes:
        row = truth["labels"][0]
        if truth["view"] == "side":
            cases["pairs_taken_for_offers"].append(bool(played.offers))
        elif row["action"] not in OFFERS:
            kind = "abandoned" if truth["kind"] == "abandoned" else "look_alikes"
            cases[f"{kind}_taken_for_offers"].append(bool(played.offers))
        else:
            names = ["all_offers", row["action"], *["offers_that_are_on"] * (row["action"] in on)]
            for key, value in _judge_offer(played, row).items():
                for name in names:
                    cases[f"{name}/{key}"].append(value)
            for name, case in _judge_places(played, truth).items():
                places[name].append((truth["group"], case))
    return {name: share(each) for name, each in sorted(cases.items())} | {
        name: {
            "median": figure(tally, lambda values: np.median(values[:, 0])),
            "in_80_percent_region": share([case[1] <= WITHIN_80_PERCENT for _, case in tally]),
        }
        for name, tally in places.items()
    }


def _judge_offer(played: Played, row: Truth) -> dict[str, bool]:
    own = [(stamp, actor) for stamp, actor in played.offers if actor.action == row["action"]]
    lead = row["offered"] - min((stamp for stamp, _ in own), default=np.inf)
    any_lead = row["offered"] - min((stamp for stamp, _ in played.offers), default=np.inf)
    touched = any("contact" in actor.passed for _, actor in played.offers)
    verdicts = {
        "answered": bool(own),
        "in_time": lead >= -IN_TIME,
        "in_time_as_any_offer": any_lead >= -IN_TIME,
        "early": lead >= EARLY,
    }
    if "contact" not in row:
        return verdicts | {"false_contact": touched}
    return verdicts | ({"shaking_seen": touched} if "release" in row else {})


def _judge_places(played: Played, truth: Truth) -> dict[str, tuple[float, float]]:
    """Return the distance and the squared Mahalanobis distance of what was published."""
    out = round(truth["labels"][0]["offered"] * truth["fps"])
    errors = {}
    for name, index in (("hand", out), ("foreseen", out - round(FORESEEN * truth["fps"] + 0.01))):
        for actor in played.results[index].actors:
            doing = actor if actor.action_id else next(iter(actor.candidates), None)
            place = actor.hand_position if name == "hand" else actor.contact_position
            if place and doing and doing.at_robot and doing.action in OFFERS:
                error = place.point - truth["hand_position"][out]
                squared = error @ np.linalg.solve(place.covariance, error)
                errors[name] = (float(np.linalg.norm(error)), float(squared))
    return errors
