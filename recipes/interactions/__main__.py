"""Trains the `interactions` model, scores it, and with --ship replaces the shipped one.

Each member of the ensemble leaves out one fold of every set. A fold is scored by its member alone,
with a decoder that was fitted on the other folds.
"""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from action_understanding.evaluation.progress.replay import replay
from action_understanding.evaluation.progress.scores import score_progress
from action_understanding.model_file import SHIPPED
from action_understanding.progress import ProgressModel, ProgressStage
from action_understanding.progress.model import Decoding
from action_understanding.settings import ALL, ProgressSettings
from action_understanding.training.progress.decoding import fit_decoding, hear
from action_understanding.training.progress.validation import calibrate
from recipes.folder import ROOT, figure_parser, write_metrics
from recipes.interactions import curve, real
from recipes.interactions.material import FOLDS, Material
from recipes.interactions.played import Played
from recipes.interactions.unseen import score_unseen_sets
from recipes.tally import share

LEAST_PRECISION = 0.8
"""On real footage, of an action that is on by default."""

TRANSFERRED, LEAST_TRANSFER = ("stop", "wave"), 0.7
"""A network that has learnt that real means no finds fewer of these, when taught from renders."""


@dataclass(frozen=True)
class Models:
    """The ensemble, and for each fold the member that never saw it."""

    whole: ProgressModel
    folds: Sequence[ProgressModel]

    def without(self, off: Collection[str]) -> Models:
        """Return them with some actions off by default."""
        whole, *folds = (
            replace(model, decoding=replace(model.decoding, off=sorted(off)))
            for model in (self.whole, *self.folds)
        )
        return Models(whole, folds)


def trained(material: Material, path: Path, without_real: Collection[str] = ()) -> Models:
    """Train the networks unless they are at `path`, and fit the decoders."""
    if not path.exists():
        material.train(without_real).model.save(path)
    model, recordings = ProgressModel.load(path), material.labelled(without_real)
    members = [
        replace(model, members={name: value[[fold]] for name, value in model.members.items()})
        for fold in range(FOLDS)
    ]
    heard = [
        hear(member, [r for r in recordings if material.folds[r.group] == fold])
        for fold, member in enumerate(members)
    ]

    def fitted(model: ProgressModel, unseen: int | None) -> ProgressModel:
        others = [each for fold, own in enumerate(heard) if fold != unseen for each in own]
        return replace(model, decoding=fit_decoding(others, model.actions, Decoding()))

    return Models(fitted(model, None), list(map(fitted, members, range(FOLDS))))


def play(
    material: Material, models: Models, names: Collection[str], *actions: str
) -> dict[str, list[Played]]:
    """Return what is published of some sets, fold by fold."""
    stages = [ProgressStage(ProgressSettings(actions=actions), model) for model in models.folds]
    return {
        name: [
            Played.of(r, kind, stages[material.folds[r.group]]) for r, kind in material.sets[name]
        ]
        for name in names
    }


def score_transfer(material: Material, path: Path) -> Mapping[str, Any]:
    """Return how the signals do on real people when they are taught without any."""
    played = play(material, trained(material, path, TRANSFERRED), ["gestures"], ALL)["gestures"]
    verdicts = [v for each in played for action, v in each.verdicts if action in TRANSFERRED]
    scores = {name: each for name, each in real.by_action(played).items() if name in TRANSFERRED}
    return scores | {"found": share([v == "found" for v in verdicts if v != "false"])}


def main() -> None:
    parser = figure_parser(__doc__, "interactions")
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes")
    parser.add_argument("--ship", action="store_true", help="if it passes the transfer check")
    arguments = parser.parse_args()
    material = Material.load(arguments.data, arguments.public, arguments.scenes)
    models = trained(material, arguments.out / "networks.safetensors")
    names = [name for name in material.sets if name != "scenes"]
    every = real.by_action(e for own in play(material, models, names, ALL).values() for e in own)
    precise = {
        name for name, each in every.items() if (each["precision"].value or 0) >= LEAST_PRECISION
    }
    models = models.without({action.name for action in models.whole.actions} - precise)

    stages = [ProgressStage(model=model) for model in models.folds]
    replays = [replay(r, stages[material.folds[r.group]]) for r, _ in material.sets["ut"]]
    model = replace(models.whole, calibration=calibrate([t for r in replays for t in r.takes]))
    model.save(arguments.out / "interactions.safetensors")
    facing = [r for name in ("gestures", "signing") for r, _ in material.sets[name]]
    false = curve.false_offers(
        [
            (m, [r for r in facing if material.folds[r.group] == fold])
            for fold, m in enumerate(models.folds)
        ]
    )
    metrics = {
        "with_every_action_on": every,
        "off": model.decoding.off,
        "real": real.score_real(play(material, models, names)),
        "ut": score_progress(replays),
        "ut_handshakes": real.score_handshakes(replays),
        "transfer": score_transfer(material, arguments.out / "transfer.safetensors"),
        "false_offers_an_hour": dict(zip(map(str, curve.THRESHOLDS), false, strict=True)),
        **score_unseen_sets(model, arguments.public, arguments.scenes),
    }
    curve.plot(arguments.out / "offers.png", false, metrics["curve"])
    write_metrics(arguments.out, metrics)
    if arguments.ship:
        if (found := metrics["transfer"]["found"].value) < LEAST_TRANSFER:
            sys.exit(f"not shipped: the transfer check finds {found:.0%} of the real signals")
        model.save(SHIPPED / "progress" / "interactions.safetensors")


if __name__ == "__main__":
    main()
