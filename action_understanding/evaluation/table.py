"""Evaluates a whole label table: one job for each source, and the pooled figures."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from action_understanding.data.acts import ACT_JOINER
from action_understanding.data.labels import Label, read_labels
from action_understanding.data.workers import work_through
from action_understanding.errors import SettingError, SourceError
from action_understanding.evaluation.examination import Candidate, Examination, Findings, examine
from action_understanding.evaluation.intent.alarms import score_tallies
from action_understanding.evaluation.live import examine_live
from action_understanding.evaluation.metrics import remarks, score_candidate, score_delivery
from action_understanding.evaluation.progress.rows import scored_actions
from action_understanding.evaluation.statistics import for_json
from action_understanding.evaluation.thresholds import SECTIONS, Threshold
from action_understanding.intent.model import IntentModel
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.settings import IntentSettings, ProgressSettings, TubeSettings


@dataclass(frozen=True)
class Outcome:
    """The content of `metrics.json`, and the findings of the sources listed there, in order."""

    metrics: dict[str, Any]
    sources: list[Findings]


class Evaluation:
    """A label table and the models to score on it. Making one checks them, and takes no time.

    Args:
        progress_models: One, or two to compare: shipped models' names, or files.
        topic: The topic to read, in bags with several.
        cues: The intent model's cues that are switched on.
        live: Score the results recorded on this topic, or on the only one if it is empty.
        actions: Those to publish. With none, those that are on by default or are labelled.
        start_threshold: As in `ProgressSettings`.
    """

    def __init__(
        self,
        table: Path,
        progress_models: Sequence[str] = (ProgressSettings.model,),
        intent_model: str = IntentSettings.model,
        settings: TubeSettings = TubeSettings(),
        *,
        topic: str | None = None,
        cues: tuple[str, ...] = IntentSettings.cues,
        live: str | None = None,
        thresholds: Sequence[Threshold] = (),
        actions: tuple[str, ...] = (),
        start_threshold: float = 0.0,
    ) -> None:
        if not 1 <= len(progress_models) <= (2 if live is None else 1):
            raise SettingError(
                f"there are {len(progress_models)} progress models: "
                "compare two at most, and with --live give only the robot's"
            )
        self._live = live
        self.labels = read_labels(table, topic)
        self._table, self._topic, self._thresholds = table, topic, thresholds
        self._intent_name = intent_model
        self._intent = IntentModel.load(intent_model).restricted(IntentSettings(cues=cues))
        acts = self._intent.act.split(ACT_JOINER)
        labelled, self._candidates = {label.action for label in self.labels}, []
        for name in progress_models:
            model = ProgressModel.load(name)
            off = set(model.decoding.off) - labelled
            on = actions or tuple(a.name for a in model.actions if a.name not in off)
            stage = ProgressStage(ProgressSettings(name, start_threshold, on), model)
            scored = scored_actions(self.labels, model.actions, acts)
            self._candidates.append(Candidate(name, model, scored, stage.settings))
        needs = (candidate.model.features for candidate in self._candidates)
        self._settings = settings.computing(self._intent.features, *needs)
        outline = self._score([])
        for threshold in thresholds:
            threshold.check_name(outline)

    def run(self, executor: Executor | None = None) -> Outcome:
        """Score every source that can be read, by default on this machine's cores."""
        by_source: dict[Path, list[Label]] = defaultdict(list)
        for label in self.labels:
            by_source[label.source].append(label)
        jobs = [
            Examination(
                source,
                rows,
                self._candidates,
                self._intent,
                self._settings,
                self._topic,
                self._live,
            )
            for source, rows in by_source.items()
        ]
        finished = work_through(
            examine if self._live is None else examine_live, dict(enumerate(jobs)), executor
        )
        results = dict(tqdm(finished, "Sources", len(jobs), disable=None))
        sources, failed = [], []
        for index, job in enumerate(jobs):
            name = self._name(job.source)
            if isinstance(result := results[index], SourceError):
                reason = str(result).replace(str(job.source), name)
                failed.append(
                    {"source": name, "rows": [r.row for r in job.labels], "error": reason}
                )
            else:
                sources.append(result)
        scores = self._score(sources)
        metrics = {
            "labels": self._table.name,
            "failed": failed,
            "notes": remarks(sources, self._candidates, self._intent.act),
            "thresholds": [threshold.judge(scores) for threshold in self._thresholds],
            **scores,
            "sources": [
                {"source": self._name(s.source), "group": s.group, "seconds": for_json(s.seconds)}
                for s in sources
            ],
        }
        return Outcome(metrics, sources)

    def _name(self, source: Path) -> str:
        return os.path.relpath(source, self._table.parent.resolve())

    def _score(self, sources: Sequence[Findings]) -> dict[str, Any]:
        scores = {
            SECTIONS[index]: for_json(score_candidate(candidate.name, sources, index))
            for index, candidate in enumerate(self._candidates)
        }
        if self._live is not None:
            scores["progress"] |= for_json(score_delivery(sources))
        intent = score_tallies([s.intent for s in sources if s.intent], self._intent.act)
        return scores | {"intent": {"model": self._intent_name, **for_json(intent)}}
