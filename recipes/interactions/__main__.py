"""Cross-validates the `interactions` model on all its real footage, and with --ship retrains it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from action_understanding.data.labels import read_labels
from action_understanding.data.recordings import Recording, load_recordings
from action_understanding.evaluation.progress.replay import replay
from action_understanding.evaluation.progress.scores import score_progress
from action_understanding.evaluation.statistics import (
    Figure,
)
from action_understanding.model_file import SHIPPED
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.records import IDLE, Progress
from action_understanding.sources import open_source
from action_understanding.tubes import TubeStage
from recipes import footage
from recipes.folder import ROOT, figure_parser, write_metrics
from recipes.interactions.material import FOLDS, LOOK_ALIKES, Material
from recipes.interactions.robot_view import Played, arm_moves, score_positions, score_robot_view
from recipes.tally import Tally, figure

DESIGN_FOLD = 0
"""The only fold whose scores were looked at while choosing the design and its thresholds."""

CONTACT_ACTIONS = {"handshake", "hug", "kick", "punch", "push"}
EVERY_FOR_RATES = 5
DROPPED = 0.3

type Stages = Mapping[int, ProgressStage]
"""By fold, the stage whose model never saw it."""


def score_clips(material: Material, stages: Stages) -> dict[str, Any]:
    """Return the scores on UT-Interaction."""
    folds = material.folds
    replays = [
        replay(c, stages[folds[c.group]]) for c in material.clips if folds[c.group] in stages
    ]
    scores: dict[str, Any] = {"ut": score_progress(replays)}
    if others := [each for each in replays if folds[each.recording.group] != DESIGN_FOLD]:
        scores["ut_without_design_fold"] = score_progress(others)
    moved = [(each.recording.group, bool(arm_moves(each.results))) for each in replays]
    return scores | {"ut_arm_moved": figure(moved)}


def score_classes(material: Material, stages: Stages) -> dict[str, Any]:
    """Return how many clips of each class start which action, and false triggers when idle."""
    tallies: dict[str, Tally] = defaultdict(list)
    idle = {"hours": 0.0, "arm_moves": 0, "starts": 0}
    home = [(recording, IDLE) for recording in material.home]
    for name, clips in (("tv", material.television), ("home", home), ("jhmdb", material.jhmdb)):
        for recording, true in clips:
            if not (stage := stages.get(material.folds[recording.group])):
                continue
            results = Played.of(recording, {}, stage).results
            starts = [e.action for r in results for e in r.events if e.name == "start"]
            cases = {f"home_{a}": a in starts for a in CONTACT_ACTIONS}
            if name == "tv":
                cases = {f"tv_{true}_starts_{a}": a in starts for a in {"handshake", true} - {IDLE}}
            elif name == "jhmdb":
                cases = {
                    f"jhmdb_{a}_{'found' if a == true else 'false'}": a in starts
                    for a in footage.JHMDB_ACTIONS.values()
                }
            for key, value in cases.items():
                tallies[key].append((recording.group, value))
            if true not in (*LOOK_ALIKES, *stage.actions):
                idle["hours"] += recording.tubes[-1].stamp / 3600
                idle["arm_moves"] += len(arm_moves(results))
                idle["starts"] += len(starts)
    return {key: figure(tally) for key, tally in sorted(tallies.items())} | {"real_idle": idle}


def score_rates(material: Material, stages: Stages) -> dict[str, Any]:
    """Return the mean difference in published progress from 30 fps, during each labelled action."""
    tubes, tallies = TubeStage(footage.SETTINGS), defaultdict(list)
    random = np.random.default_rng(0)
    for clip in material.clips[::EVERY_FOR_RATES]:
        stage = stages[material.folds[clip.group]]
        with open_source(clip.source) as source:
            frames = list(source)
        usual = _progress(Played.of(clip, {}, stage).results)
        kept = [frame for frame in frames if random.random() >= DROPPED]
        for name, shown in (("10_fps", frames[::3]), ("30_percent_dropped", kept)):
            tubes.reset()
            stage.reset()
            other = _progress([stage.update(t) for t in map(tubes.update, shown) if t])
            label = clip.instances[0].label
            gaps = [abs(p - usual[t]) for t, p in other.items() if label.start <= t <= label.end]
            tallies[name].append((clip.group, np.mean(gaps)))
    return {f"progress_gap_{name}": figure(tally) for name, tally in tallies.items()}


def _progress(results: Sequence[Progress]) -> dict[float, float]:
    """Ids differ between runs, so take whoever is furthest along."""
    return {round(r.stamp, 3): max((a.progress for a in r.actors), default=0) for r in results}


def score_shipped(data: Path, scenes: Path) -> dict[str, Any]:
    """Return the shipped model's scores on footage that it was not trained on."""
    stage = ProgressStage()
    labels = read_labels(data / "ut_interaction" / "untrimmed" / "labels.csv")
    tested = footage.rendered(scenes / "test")
    sets: dict[str, Sequence[Recording]] = {
        **{each.source.stem: [each] for each in load_recordings(labels, footage.SETTINGS)},
        "rendered": [recording for recording, _ in tested],
    }
    return {
        **{name: score_progress([replay(r, stage) for r in each]) for name, each in sets.items()},
        "robot_view": score_robot_view([Played.of(*scene, stage) for scene in tested]),
        "robot_view_with_depth": score_robot_view(
            [Played.of(footage.located(r, truth, depth=True), truth, stage) for r, truth in tested]
        ),
        "positions": score_positions(tested, stage),
    }


def main() -> None:
    parser = figure_parser(__doc__, "interactions")
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes")
    parser.add_argument("--ship", action="store_true", help="retrain the shipped model instead")
    parser.add_argument("--reuse", action="store_true", help="keep the fold models in --out")
    arguments = parser.parse_args()
    material = Material.load(arguments.data, arguments.scenes)
    if arguments.ship:
        material.train().save(SHIPPED / "progress" / "interactions.safetensors")
        return

    stages = {}
    for fold in range(FOLDS):
        path = arguments.out / f"fold{fold}.safetensors"
        if not (arguments.reuse and path.exists()):
            material.train(without=fold).save(path)
        stages[fold] = ProgressStage(model=ProgressModel.load(path))
    metrics = score_shipped(arguments.data, arguments.scenes)
    for score in (score_clips, score_classes, score_rates):
        metrics |= score(material, stages)
    for name, scores in metrics.items():
        if isinstance(scores, Figure):
            print(f"{name}: {scores:.3f}")
    write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
