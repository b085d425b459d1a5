"""One worker's job: a source through the models, reduced to what the scores and report need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from action_understanding.data.extraction import Extraction, extract
from action_understanding.data.labels import Label
from action_understanding.data.recordings import Instance, Recording, pick_actors
from action_understanding.evaluation.intent.alarms import IntentTally, tally_intent
from action_understanding.evaluation.progress.average_precision import Matches
from action_understanding.evaluation.progress.boxes import count_id_changes, match_replay
from action_understanding.evaluation.progress.replay import Replay, frames_of
from action_understanding.evaluation.progress.rows import replay_every_row
from action_understanding.evaluation.timeline import Curve, Suspicion, published_curves, suspicions
from action_understanding.intent import IntentStage
from action_understanding.intent.model import IntentModel
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.progress.actions import Action
from action_understanding.records import IDLE, Floats, Intent, Tubes
from action_understanding.settings import IntentSettings, ProgressSettings, TubeSettings


@dataclass(frozen=True)
class Candidate:
    """A progress model under its user's name for it, and the actions on which it is scored."""

    name: str
    model: ProgressModel
    actions: Mapping[str, Action]
    settings: ProgressSettings = field(default_factory=ProgressSettings)


@dataclass(frozen=True)
class Examination:
    """One source's rows, and the models. These travel whole, so a worker needs no model file.

    Attributes:
        live: To score recorded results: their topic, or an empty string for the only one.
    """

    source: Path
    labels: Sequence[Label]
    candidates: Sequence[Candidate]
    intent: IntentModel
    settings: TubeSettings
    topic: str | None
    live: str | None = None


@dataclass(frozen=True)
class ProgressFindings:
    """One model on one source. The replay has lost its results, and all frames but the last."""

    replay: Replay
    detections: dict[str, dict[str, Matches]]
    curves: list[Curve]


@dataclass(frozen=True)
class Delivery:
    """How recorded results came: the seconds that each took, and the frames that got none."""

    latencies: Floats
    frames: int
    dropped: int


@dataclass(frozen=True)
class Findings:
    """What is kept of one source.

    Attributes:
        id_changes: For each of `rows`.
        unrecorded: The numbers of the rows for which the source has no frame.
        progress: For each candidate.
    """

    source: Path
    group: str
    seconds: float
    rows: tuple[Instance, ...]
    id_changes: list[int]
    unrecorded: list[int]
    progress: list[ProgressFindings]
    intent: IntentTally | None
    suspicions: list[Suspicion]
    delivery: Delivery | None = None


def examine(job: Examination) -> Findings:
    """Replay a source's tubes, from the cache if they are there, through every model."""
    tubes = extract(Extraction(job.source, job.settings, job.topic))
    # A bag's stamps lose their last digits to the date, and must score as a video's do.
    recording = label_tubes(job, [replace(each, stamp=round(each.stamp, 5)) for each in tubes])
    progress = [
        reduce_replay(replay_every_row(recording, ProgressStage(c.settings, c.model), c.actions), c)
        for c in job.candidates
    ]
    stage = IntentStage(IntentSettings(cues=job.intent.cues), job.intent)
    return findings(recording, progress, list(map(stage.update, recording.tubes)), job.intent.act)


def label_tubes(job: Examination, tubes: list[Tubes]) -> Recording:
    """Join the source's rows to its tubes."""
    rows = (Instance(row, pick_actors(row, tubes)) for row in job.labels if row.action != IDLE)
    return Recording(job.source, job.labels[0].group, tubes, tuple(rows))


def reduce_replay(replay: Replay, candidate: Candidate) -> ProgressFindings:
    """Take from a replay all that needs its frames, and drop them."""
    ending = replace(replay.recording, tubes=replay.recording.tubes[-1:])
    return ProgressFindings(
        replace(replay, recording=ending, results=[]),
        match_replay(replay, candidate.actions),
        published_curves(replay.results),
    )


def findings(
    recording: Recording, progress: list[ProgressFindings], intents: Sequence[Intent], act: str
) -> Findings:
    """Add what is the same for every progress model."""
    tubes, rows = recording.tubes, recording.instances
    return Findings(
        recording.source,
        recording.group,
        tubes[-1].stamp,
        rows,
        [count_id_changes(row, tubes) for row in rows],
        [row.label.row for row in rows if not tubes[frames_of(row.label, tubes)]],
        progress,
        tally_intent(recording, intents, act) if intents else None,
        suspicions(intents),
    )
