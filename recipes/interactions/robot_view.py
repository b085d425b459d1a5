"""Scores the robot's-eye scenes: announcements, look-alikes, broken-off reaches and positions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from action_understanding.data.recordings import Recording
from action_understanding.progress import ProgressStage
from action_understanding.progress.actions import CONTACT
from action_understanding.records import IDLE, ActorProgress, Progress
from action_understanding.ros.waiting import Goal, Scene, Wait
from recipes.footage import located
from recipes.tally import Tally, figure

REACHES = ("handshake", "high_five", "hand_over")
NOTICE, ARM_SECONDS = 0.4, 0.5
LEADS = (0.5, 0.0)
"""Seconds before contact at which positions are scored."""

type Truth = dict[str, Any]


@dataclass(frozen=True)
class Played:
    """A scene and what the stage made of it."""

    recording: Recording
    truth: Truth
    results: list[Progress]

    @classmethod
    def of(cls, recording: Recording, truth: Truth, stage: ProgressStage) -> Played:
        """Run the stage."""
        stage.reset()
        return cls(recording, truth, list(map(stage.update, recording.tubes)))

    def acting_at(self, moment: float) -> tuple[int, ActorProgress | None]:
        """Return the last frame up to a moment, and who acts in it, if anyone."""
        index = max(int(moment * self.truth["fps"] + 1e-6), 0)
        return index, next((a for a in self.results[index].actors if a.action != IDLE), None)

    def events(self, action: str, name: str) -> list[float]:
        """Return when an event of an action fired."""
        fired = (event for result in self.results for event in result.events)
        return [event.stamp for event in fired if (event.action, event.name) == (action, name)]


def arm_moves(results: Sequence[Progress]) -> list[float]:
    """Return when the default goal for a handshake is answered, if it is asked again each time."""
    goal, scene, stamps = Goal("handshake", CONTACT, ARM_SECONDS), None, []
    answered: set[int] = set()
    for progress in results:
        wait, scene = Wait(goal, scene), Scene.after(scene, progress)
        wait.observe(scene)
        if wait.actor and wait.judge(progress.stamp) and wait.actor.action_id not in answered:
            answered.add(wait.actor.action_id)
            stamps.append(progress.stamp)
    return stamps


def score_robot_view(played: Sequence[Played]) -> dict[str, Any]:
    """Return shares of the scenes, and what the reaches were taken for."""
    tallies: dict[str, Tally] = defaultdict(list)
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for scene in played:
        truth, moves = scene.truth, arm_moves(scene.results)
        kind, row = truth["kind"], truth["labels"][0]
        cases: list[tuple[str, bool]] = []
        if truth["view"] == "side":
            cases.append(("arm_moved_by_others", bool(moves)))
        elif row["action"] in REACHES:
            for each in truth["labels"]:
                _, actor = scene.acting_at(each[CONTACT] - NOTICE)
                said = actor.action if actor else IDLE
                confusion[row["action"]][said] += 1
                cases += [("announced", said == row["action"]), ("any_reach", said in REACHES)]
                cases.append((f"announced_{row['action']}", said == row["action"]))
                ends = scene.events(row["action"], "end")
                cases.append((f"completed_{row['action']}", any(t > each[CONTACT] for t in ends)))
                starts = scene.events(row["action"], "start")
                cases.append(
                    (
                        f"started_{row['action']}",
                        any(each["start"] < t < each["end"] for t in starts),
                    )
                )
                if actor and said in REACHES:
                    cases += [("at_robot", actor.at_robot), ("hand", actor.hand == truth["hand"])]
        elif kind == "abandoned":
            cases.append(("abandoned_ends", any(scene.events(a, "end") for a in REACHES)))
            if scene.events("handshake", "start"):
                cases.append(("abandoned_handshake_aborts", not scene.events("handshake", "end")))
        elif row["action"] == IDLE:
            cases.append(("arm_moved_by_look_alikes", bool(moves)))
            confusion["arm_moved_by"][kind] += bool(moves)
        else:
            cases.append(("other_actions_started", bool(scene.events(row["action"], "start"))))
        if kind == "handshake_wait":
            early = [t for t in scene.events("handshake", "end") if t < row["release"]]
            cases.append(("waiting_ended_early", bool(early)))
        if kind == "handshake_twice":
            cases.append(("twice_is_two", len(scene.events("handshake", CONTACT)) == 2))
        for name, value in cases:
            tallies[name].append((truth["group"], value))
    return {name: figure(tally) for name, tally in sorted(tallies.items())} | {"said": confusion}


def score_positions(scenes: Sequence[tuple[Recording, Truth]], stage: ProgressStage) -> Any:
    """Return the errors in metres of what is published for handshakes, with depth and without."""
    tallies: dict[str, Tally] = defaultdict(list)
    for recording, truth in scenes:
        if (truth["view"], (row := truth["labels"][0])["action"]) != ("robot", "handshake"):
            continue
        for source in ("depth", "body_size"):
            scene = Played.of(located(recording, truth, depth=source == "depth"), truth, stage)
            met = truth["hand_position"][round(row[CONTACT] * truth["fps"])]
            for lead in LEADS:
                index, actor = scene.acting_at(row[CONTACT] - lead)
                places = {
                    "hand": (actor and actor.hand_position, truth["hand_position"][index]),
                    "hips": (actor and actor.position, truth["hips_position"][index]),
                    "contact": (actor and actor.contact_position, met),
                }
                for name, (place, true) in places.items():
                    if place:
                        error = place.point - true
                        squared = error @ np.linalg.solve(place.covariance, error)
                        case = (np.linalg.norm(error), squared)
                        tallies[f"{name}_{source}_{lead}"].append((truth["group"], case))
    return {
        name: {
            "median": figure(tally, lambda values: np.median(values[:, 0])),
            "within_5_cm": figure(tally, lambda values: np.mean(values[:, 0] <= 0.05)).value,
            "within_20_cm": figure(tally, lambda values: np.mean(values[:, 0] <= 0.2)).value,
            # The 80% quantile of chi-squared with three degrees of freedom.
            "in_80_percent_region": float(np.mean([value[1] <= 4.64 for _, value in tally])),
        }
        for name, tally in sorted(tallies.items())
    }
