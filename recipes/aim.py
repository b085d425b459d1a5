"""Trains the two networks that all progress models share: the target, and the hand's stop."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from action_understanding.body import body_frame
from action_understanding.data.recordings import Recording
from action_understanding.model_file import SHIPPED, ModelFile
from action_understanding.progress.estimator import paired_keypoints
from action_understanding.progress.features import posture
from action_understanding.progress.hand import Hands, read_stop
from action_understanding.progress.perceptron import perceive
from action_understanding.progress.sampling import Sample, Sampler
from action_understanding.progress.target import NO_ONE, PARTNER, ROBOT, target_inputs
from action_understanding.records import Floats
from action_understanding.training.progress.augmentation import disturb
from recipes import footage
from recipes.folder import ROOT, figure_parser, write_metrics
from recipes.interactions.material import Material
from recipes.positions import WITHIN_80_PERCENT

STEPS, BATCH, COPIES = 2500, 256, 4
EVERY = 3
WITHOUT_PARTNER, WITH_COMPANION = 0.2, 0.35
FORECAST_ERROR = 0.5
"""The deviation of the log of the time that the hand's network is told in training."""


def fit(
    inputs: Floats, hidden: int, outputs: int, loss: Callable[[Tensor, Tensor], Tensor]
) -> dict[str, Floats]:
    """Return a perceptron's weights. `loss` gets its outputs and the rows that they are for."""
    random, rows = torch.Generator().manual_seed(0), torch.tensor(inputs, dtype=torch.float32)
    width = inputs.shape[1]
    learnt = {
        "hidden.weight": torch.randn(width, hidden, generator=random) / width**0.5,
        "hidden.bias": torch.zeros(hidden),
        "output.weight": torch.zeros(hidden, outputs),
        "output.bias": torch.zeros(outputs),
    }
    weights = {"mean": rows.mean(0), "gain": 1 / rows.std(0).clamp(min=0.05), **learnt}
    optimiser = torch.optim.AdamW([w.requires_grad_() for w in learnt.values()], weight_decay=0.2)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = 0.006 * (1 - step / STEPS)
        chosen = torch.randint(len(rows), (BATCH,), generator=random)
        optimiser.zero_grad()
        loss(perceive(weights, rows[chosen]), chosen).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return {name: value.detach().numpy() for name, value in weights.items()}


def acting(recording: Recording) -> Iterator[tuple[float, Sample]]:
    """Yield the samples of those who perform a labelled action, with their stamps."""
    sampler = Sampler()
    for tubes in recording.tubes:
        for sample in sampler.update(tubes):
            if any(
                sample.actor.actor_id in i.actor_ids and i.label.start <= tubes.stamp <= i.label.end
                for i in recording.instances
            ):
                yield tubes.stamp, sample


def aimed(material: Material) -> Iterator[tuple[str, str, int, Sample]]:
    """Yield the set, the group and the target of samples whose target is known."""
    for name, pairs in material.sets.items():
        for recording, kind in pairs:
            target = PARTNER
            if name == "gestures" or (name == "scenes" and not kind.startswith("side")):
                target = ROBOT
            if name in ("home", "jhmdb") or kind in ("pick_up", "sit_down", "stand_up"):
                continue
            for _, sample in list(acting(recording))[::EVERY]:
                if target == ROBOT or sample.partner:
                    yield name, recording.group, target, sample


def train_target(samples: list[Sample], targets: Floats) -> dict[str, Floats]:
    """Return the target's network, taught with partners removed and companions added."""
    random = np.random.default_rng(0)
    own, partner = (np.tile(each, (COPIES, 1, 1)) for each in paired_keypoints(samples))
    labels = np.tile(targets, COPIES).astype(int)
    frontal = labels == ROBOT
    company = np.flatnonzero(frontal & (random.random(len(labels)) < WITH_COMPANION))
    others = own[random.permutation(company)]
    (hips, their_hips), (size, their_size), _ = body_frame(np.stack([own[company], others]))
    beside = random.choice([-1, 1], len(company)) * random.uniform(1, 3, len(company))
    scale = size / their_size * random.uniform(0.7, 1.3, len(company))
    others[..., :2] = (others[..., :2] - their_hips[:, None]) * scale[:, None, None] + hips[:, None]
    others[..., 0] += (beside * size)[:, None]
    partner[company] = others
    partner[random.random(len(labels)) < WITHOUT_PARTNER] = 0
    own, partner = (each[:, 0] for each in disturb(own[:, None], partner[:, None], frontal, random))
    labels[~frontal & ~partner[..., 2].any(axis=1)] = NO_ONE
    nearness = np.tile([s.nearness for s in samples], COPIES) * random.lognormal(
        0, 0.25, len(labels)
    )
    right = torch.from_numpy(labels)
    inputs = target_inputs(posture(own, partner), nearness)
    return fit(inputs, 48, 3, lambda said, rows: functional.cross_entropy(said, right[rows]))


def reaches(recording: Recording, truth: Mapping[str, Any]) -> Iterator[tuple[Floats, ...]]:
    """Yield the vectors, the inputs and the true travel left, at each pose of a rendered reach."""
    random = np.random.default_rng(len(recording.tubes))
    for instance in recording.instances[:1]:
        if (out := instance.label.events.get("offered")) is None:
            continue
        stop, hands, sampler = truth["hand_position"][round(out * truth["fps"])], Hands(), Sampler()
        for tubes in (tubes for tubes in recording.tubes if tubes.stamp < out):
            for sample in (
                s for s in sampler.update(tubes) if s.actor.actor_id in instance.actor_ids[:1]
            ):
                actor, partner = sample.actor, sample.partner and sample.partner.position
                hands.observe(actor, sample.elapsed)
                toward = partner.point if partner and truth["view"] == "side" else np.zeros(3)
                seconds = (out - tubes.stamp) * random.lognormal(0, FORECAST_ERROR)
                described = hands.describe(actor, toward, seconds)
                if described and actor.palms and tubes.stamp > instance.label.start:
                    yield *described, stop - actor.palms[hands.side].point


def train_hand(scenes: Path) -> dict[str, Floats]:
    """Return the hand's network, taught with depth and without."""
    cases = [
        case
        for recording, truth in footage.rendered(scenes / "train")
        if any("offered" in row for row in truth["labels"])
        for depth in (True, False)
        for case in reaches(footage.located(recording, truth, depth=depth), truth)
    ]
    vectors, inputs, travel = (np.array(each, np.float32) for each in zip(*cases, strict=True))

    def loss(said: Tensor, rows: Tensor) -> Tensor:
        shift, log_deviation = read_stop(said, torch.from_numpy(vectors)[rows])
        error = (shift - torch.from_numpy(travel)[rows]).norm(dim=-1)
        # The pinball loss puts the edge of the 80% region at that quantile of the errors.
        beyond = error.detach().log() - log_deviation - np.log(WITHIN_80_PERCENT) / 2
        return torch.as_tensor((error + 0.05 * torch.maximum(0.8 * beyond, -0.2 * beyond)).mean())

    return fit(inputs, 48, vectors.shape[1] + 1, loss)


def main() -> None:
    parser = figure_parser(__doc__, "aim")
    parser.add_argument("--scenes", type=Path, default=ROOT / "build" / "scenes")
    arguments = parser.parse_args()
    material = Material.load(arguments.data, arguments.public, arguments.scenes)
    cases = list(aimed(material))

    def trained(without: int | None) -> dict[str, Floats]:
        kept = [case for case in cases if material.folds[case[1]] != without]
        return train_target([case[3] for case in kept], np.array([case[2] for case in kept]))

    tried, right = trained(0), defaultdict(list)
    for name, group, target, sample in cases:
        if material.folds[group] == 0:
            inputs = target_inputs(
                posture(*paired_keypoints([sample])), np.array([sample.nearness])
            )
            right[name].append(perceive(tried, inputs).argmax() == target)
    for name, weights in (("target", trained(None)), ("hand", train_hand(arguments.scenes))):
        ModelFile("aim", (), {}, weights).save(SHIPPED / "aim" / f"{name}.safetensors")
    write_metrics(arguments.out, {name: float(np.mean(each)) for name, each in right.items()})


if __name__ == "__main__":
    main()
