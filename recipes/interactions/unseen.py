"""Scores what the shipped model publishes, on the sets of which it has seen nothing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from action_understanding.progress import ProgressModel, ProgressStage
from recipes import footage
from recipes.folder import ROOT, figure_parser, write_metrics
from recipes.interactions import curve, gestures, real
from recipes.interactions.hand_overs import hand_overs
from recipes.interactions.played import OFFERS, Played
from recipes.interactions.robot_view import score_robot_view
from recipes.tally import share

MIMED_OTHERS = ("bowing", "sitting", "standing", "touchinghead", "walking", "yawning")


def score_unseen_sets(model: ProgressModel, public: Path, scenes: Path) -> dict[str, Any]:
    """Return a model's figures on the test scenes and the mimes, of which it saw none."""
    stage, tested = ProgressStage(model=model), footage.rendered(scenes / "test")
    metrics: dict[str, Any] = {"curve": {}}
    for name, depth in (("with_depth", True), ("picture_alone", False)):
        located = [(footage.located(r, truth, depth=depth), truth) for r, truth in tested]
        played = [(Played.of(r, truth["kind"], stage), truth) for r, truth in located]
        metrics[f"rendered_{name}"] = score_robot_view(played, stage.published)
        on = set(OFFERS) & set(stage.published)
        offers = [r for r, t in located if t["view"] == "robot" and t["labels"][0]["action"] in on]
        metrics["curve"][name.replace("_", " ")] = curve.answered(model, offers)
    shakes = [Played.of(r, "", stage) for r in gestures.mimed(public, "handshake")]
    others = [Played.of(r, "", stage) for k in MIMED_OTHERS for r in gestures.mimed(public, k)[::6]]
    metrics["mimed"] = {
        "handshakes_started": share([each.started("handshake") for each in shakes]),
        "handshakes_at_robot": share(
            [any(a.action == "handshake" for _, a in e.offers) for e in shakes]
        ),
        "others_taken_for_offers": share([bool(each.offers) for each in others]),
    }
    return metrics


def main() -> None:
    parser = figure_parser(__doc__, "unseen")
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes")
    arguments = parser.parse_args()
    stage = ProgressStage()
    sets = {
        "gestures": [Played.of(*pair, stage) for pair in gestures.gestures(arguments.data)],
        "signing": [Played.of(r, "", stage) for r in gestures.signing(arguments.public)],
        "hand_overs": [Played.of(r, "", stage) for r in hand_overs(arguments.public)],
    }
    facing = [each.recording for each in (*sets["gestures"], *sets["signing"])]
    false = curve.false_offers([(stage.model, facing)])
    metrics = {
        "real": real.score_real({"ut": [], "television": [], **sets}),
        "false_offers_an_hour": dict(zip(map(str, curve.THRESHOLDS), false, strict=True)),
        **score_unseen_sets(stage.model, arguments.public, arguments.scenes),
    }
    write_metrics(arguments.out, metrics)
    curve.plot(arguments.out / "offers.png", false, metrics["curve"])


if __name__ == "__main__":
    main()
