"""Scores head direction on Pointing'04 and expressions on FER2013; --ship retrains the latter."""

from __future__ import annotations

import json
import math
import re
import tarfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd

from action_understanding.body import EXPRESSIONS
from action_understanding.evaluation.statistics import (
    for_json,
)
from action_understanding.model_file import SHIPPED, ModelFile
from action_understanding.networks.catalogue import FACE
from action_understanding.networks.picture import Picture
from action_understanding.networks.runtime import load_on_cpu
from action_understanding.records import Floats, Frame
from action_understanding.tubes import TubeStage
from action_understanding.tubes.measuring.expression import (
    SHIPPED_NAME,
    TILE,
    ExpressionReader,
    classify,
    describe_tile,
    project,
)
from action_understanding.tubes.measuring.face import direction_by_keypoints, find_faces
from recipes.folder import figure_parser, write_metrics
from recipes.tally import Tally, figure

DESIGN_PEOPLE = 4
"""The first people of Pointing'04, on whom the constants in `tubes/face.py` were set."""

WHOLE_TRAINING_SET = np.array([3995, 436, 4097, 7215, 4830, 3171, 4965])
"""FER2013's published class sizes. Our copy keeps at most 2,000 of each."""

CHANNELS = 32
COMPONENTS = {"edges": (160, 0.8), "shape": (48, 0.6), "texture": (256, 1.0)}
"""How many of each part are kept, and the length that they are scaled to."""

MEMBERS, WIDTH, STEPS, BATCH = 6, 384, 2400, 128


def read_tiles(folder: Path, split: str) -> tuple[Any, Any]:
    """Return the faces of a split's mosaics, and their classes."""
    tiles, labels = [], []
    for path in sorted(folder.glob(f"{split}_*.jpg")):
        _, name, count = path.stem.split("_")
        mosaic = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
        grid = mosaic.reshape(-1, TILE, mosaic.shape[1] // TILE, TILE).swapaxes(1, 2)
        tiles += list(grid.reshape(-1, TILE, TILE)[: int(count)])
        labels += [EXPRESSIONS.index(name)] * int(count)
    return np.array(tiles), np.array(labels)


def fit_projection(sample: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return half-whitened principal components, from a sample of described tiles."""
    varying = sample["texture"] - sample["texture"].mean(axis=0)
    cells = varying.reshape(-1, varying.shape[-1])[::7]
    gain = 1 / (cells.std(axis=0) + 0.3 * cells.std(axis=0).mean())
    channels = np.linalg.eigh(np.cov((cells * gain).T))[1][:, -CHANNELS:] * gain[:, None]
    weights = {"channels": channels.astype(np.float32)}
    for name, (count, length) in COMPONENTS.items():
        part = sample[name] @ weights["channels"] if name == "texture" else sample[name]
        rows = part.reshape(2 * len(part), -1)
        mean = weights[f"{name}.mean"] = rows.mean(axis=0)
        _, sizes, axes = randomized_svd(rows - mean, count, n_iter=2, random_state=0)
        scale = length * 15 / math.sqrt(sizes.sum() / len(rows))
        weights[f"{name}.axes"] = axes.T / np.sqrt(sizes) * scale
    return weights


def train(folder: Path) -> ModelFile:
    """Return the classifier: an ensemble of two-layer networks under heavy input noise."""
    tiles, labels = read_tiles(folder, "train")
    mesh, order = load_on_cpu(FACE), np.random.default_rng(0).permutation(len(tiles))
    first = [describe_tile(mesh, tile) for tile in tiles[order[:3000]]]
    fixed = fit_projection({name: np.array([each[name] for each in first]) for name in COMPONENTS})
    rest = (describe_tile(mesh, tile) for tile in tiles[order[3000:]])
    inputs = torch.tensor(np.array([project(fixed, d) for part in (first, rest) for d in part]))
    targets = torch.tensor(labels[order])

    torch.manual_seed(0)
    size, classes = inputs.shape[-1], len(EXPRESSIONS)
    weights = {
        "hidden.weight": torch.randn(MEMBERS, size, WIDTH) * 0.025,
        "hidden.bias": torch.zeros(MEMBERS, 1, WIDTH),
        "classes.weight": torch.randn(MEMBERS, WIDTH, classes) * 0.02,
        "classes.bias": torch.zeros(MEMBERS, 1, classes),
    }
    trained = [weight.requires_grad_() for weight in weights.values()]
    optimiser = torch.optim.AdamW(trained, weight_decay=0.2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, STEPS, pct_start=0.1)
    for _ in range(STEPS):
        chosen = torch.randint(len(targets), (MEMBERS, BATCH))
        plain, mirrored = inputs[chosen].float().unbind(2)
        mixed = torch.lerp(plain, mirrored, torch.rand(MEMBERS, BATCH, 1))
        logits = classify(weights, mixed + torch.randn_like(mixed))
        loss = torch.nn.functional.cross_entropy(logits.mT, targets[chosen], label_smoothing=0.05)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call,unused-ignore]
        optimiser.step()
        schedule.step()
    fixed |= {name: weight.detach().numpy() for name, weight in weights.items()}
    fixed["classes.bias"] = fixed["classes.bias"] + np.log(WHOLE_TRAINING_SET / np.bincount(labels))
    halves = {name: value.astype(np.float16) for name, value in fixed.items()}
    return ModelFile("expression", (), {"classes": EXPRESSIONS}, halves)


def score_expressions(folder: Path) -> dict[str, Any]:
    """Return the shipped classifier's accuracy, also without the faces that the splits share."""
    reader = ExpressionReader(load_on_cpu(FACE))
    tiles, labels = read_tiles(folder, "test")
    right = np.array([reader.scores_of_tile(tile).argmax() for tile in tiles]) == labels

    def normalised(faces: Any) -> Any:
        rows = faces.reshape(len(faces), -1).astype(np.float32)
        rows -= rows.mean(axis=1, keepdims=True)
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)

    copied = (normalised(tiles) @ normalised(read_tiles(folder, "train")[0]).T).max(axis=1) > 0.95
    cases: Tally = [(str(index), value) for index, value in enumerate(right)]
    return {
        "expression_accuracy": figure(cases),
        "without_copies": figure([cases[index] for index in np.flatnonzero(~copied)]),
        "commonest_class": float(np.bincount(labels).max() / len(labels)),
    }


def score_head_direction(archive: Path) -> dict[str, Any]:
    """Return the mean pan error in degrees within 60 of frontal, through the tube stage."""
    stage, mesh, tallies = TubeStage(), load_on_cpu(FACE), defaultdict(list)
    with tarfile.open(archive) as tar:
        for member in tar:
            person, _, pan = map(int, re.findall(r"[+-]?\d+", member.name))
            if person <= DESIGN_PEOPLE or abs(pan) > 60 or not (file := tar.extractfile(member)):
                continue
            image = np.asarray(cv2.imdecode(np.frombuffer(file.read(), np.uint8), 1), np.uint8)
            stage.reset()
            *_, tubes = (stage.update(Frame(t, image)) for t in (0, stage.settings.detection_delay))
            cases: dict[str, float] = {"found": bool(tubes and tubes.actors)}
            directions = dict.fromkeys(("error", "error_by_keypoints", "error_frontal"), (0, 0, 1))
            if tubes and tubes.actors:
                keypoints = tubes.actors[0].keypoints
                (face,) = find_faces(mesh, Picture(image), [keypoints])
                rough = direction_by_keypoints(keypoints)
                directions["error_by_keypoints"] = tuple(rough)
                directions["error"] = tuple(face.direction() if face else rough)
            # The set's pan is positive towards the picture's left. Who is missed counts as frontal.
            for name, (right, _, toward) in directions.items():
                cases[name] = abs(math.degrees(math.atan2(-right, toward)) - pan)
            if cases["found"]:
                cases["error_when_found"] = cases["error"]
            for name, value in cases.items():
                tallies[f"pan_{name}"].append((str(person), value))
    return {name: figure(tally) for name, tally in tallies.items()}


def main() -> None:
    parser = figure_parser(__doc__, "faces")
    parser.add_argument(
        "--ship", action="store_true", help="retrain the shipped classifier instead"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    if arguments.ship:
        path = SHIPPED / "expression" / f"{SHIPPED_NAME}.safetensors"
        train(arguments.data / "expressions").save(path)
        return
    metrics = score_expressions(arguments.data / "expressions")
    metrics |= score_head_direction(arguments.data / "head_pose" / "pointing04.tar")
    print(json.dumps(for_json(metrics), indent=1))
    write_metrics(arguments.out, metrics)


if __name__ == "__main__":
    main()
