"""What a stage published of a recording, as the scores need it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from action_understanding.data.recordings import Recording
from action_understanding.evaluation.progress.matching import pair_up
from action_understanding.evaluation.progress.replay import Announcement, announcements_in
from action_understanding.progress import ProgressStage
from action_understanding.records import ActorProgress, Progress

OFFERS = ("handshake", "high_five", "hand_over")


@dataclass(frozen=True)
class Played:
    """A recording, its class or kind, and the results of its frames."""

    recording: Recording
    kind: str
    results: list[Progress]

    @classmethod
    def of(cls, recording: Recording, kind: str, stage: ProgressStage) -> Played:
        """Run the stage."""
        stage.reset()
        return cls(recording, kind, list(map(stage.update, recording.tubes)))

    @property
    def minutes(self) -> float:
        """The recording's length."""
        return self.recording.tubes[-1].stamp / 60

    @cached_property
    def announced(self) -> list[Announcement]:
        """Every action that started."""
        return announcements_in(self.results)

    @cached_property
    def offers(self) -> list[tuple[float, ActorProgress]]:
        """Every frame's stamp and report in which someone offers the robot their hand."""
        reports = ((r.stamp, actor) for r in self.results for actor in r.actors)
        return [(stamp, a) for stamp, a in reports if a.action in OFFERS and a.at_robot]

    def started(self, action: str) -> bool:
        """Tell whether anyone started an action."""
        return any(each.action == action for each in self.announced)

    @cached_property
    def verdicts(self) -> list[tuple[str, str]]:
        """Each labelled action as `found` or `missed`, and each other start as `false`.

        A clip with a class but no times says nothing of the starts of that class.
        """
        end, instances = self.recording.tubes[-1].stamp, self.recording.instances
        rows = [(index, actor) for index, i in enumerate(instances) for actor in i.actor_ids]
        labels = [instances[index].label for index, _ in rows]
        pairs = pair_up(
            [
                ((actor, label.action), max(label.start, 0), min(label.end, end))
                for (_, actor), label in zip(rows, labels, strict=True)
            ],
            [((a.actor_id, a.action), a.start, a.end) for a in self.announced],
        )
        found = {rows[row][0] for row in pairs}
        return [
            *(
                (i.label.action, "found" if n in found else "missed")
                for n, i in enumerate(instances)
            ),
            *(
                (each.action, "false")
                for column, each in enumerate(self.announced)
                if column not in pairs.values() and (instances or each.action != self.kind)
            ),
        ]
