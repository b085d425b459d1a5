"""Fits one member of a progress ensemble with torch."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from action_understanding.progress.features import TIME_WIDTH
from action_understanding.progress.network import Heads, feeds_output, forward, output_width
from action_understanding.records import Floats
from action_understanding.training.progress.batches import UNKNOWN, Batch
from action_understanding.training.progress.losses import (
    boundary_observant,
    gaussian_spread,
    pinball,
)

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action
    from action_understanding.training.progress.recipe import Recipe

type State = list[tuple[Tensor, Tensor]]

RESUMED_SHARE = 0.7
"""Of the windows that may, these inherit a state, as on a track that has run for minutes."""


class Learner:
    """One network in training. It draws only on `random`, so threads may run several."""

    def __init__(
        self,
        actions: Sequence[Action],
        scaling: Mapping[str, Floats],
        recipe: Recipe,
        random: np.random.Generator,
    ) -> None:
        self._actions, self._recipe, self._random = actions, recipe, random
        self._mean, self._gain = (torch.from_numpy(scaling[name]) for name in ("mean", "gain"))
        most = max(len(action.events) for action in actions)
        padded = [np.pad(a.boundaries, (0, most - len(a.events)), "edge") for a in actions]
        self._boundaries = torch.tensor(np.array(padded), dtype=torch.float32)
        self._state: State = []

        shape, outputs = recipe.architecture, output_width(actions)
        self._weights: dict[str, Tensor] = {}
        self._lstms: list[nn.LSTM] = []
        self._add("fc7", len(self._mean), shape.fc7)
        names = ["fc7", *(f"layer{index}" for index in range(len(shape.widths)))]
        sizes = [shape.fc7, *shape.widths]
        for before, name, inputs, width in zip(names, names[1:], sizes, sizes[1:], strict=False):
            (self._add_lstm if shape.recurrent else self._add)(name, inputs, width)
            if shape.shortcuts:
                self._weights[f"{before}.shortcut"] = torch.zeros(inputs, outputs).requires_grad_()
        self._add("fc8", sizes[-1], outputs)

    def _xavier(self, inputs: int, outputs: int) -> Tensor:
        limit = math.sqrt(6 / (inputs + outputs))
        return torch.tensor(self._random.uniform(-limit, limit, (inputs, outputs))).float()

    def _add(self, name: str, inputs: int, outputs: int) -> None:
        self._weights[f"{name}.weight"] = self._xavier(inputs, outputs).requires_grad_()
        self._weights[f"{name}.bias"] = torch.zeros(outputs, requires_grad=True)

    def _add_lstm(self, name: str, inputs: int, width: int) -> None:
        lstm = nn.LSTM(inputs, width, batch_first=True)
        weight, recurrence, bias, second_bias = lstm.parameters()
        with torch.no_grad():
            weight.copy_(self._xavier(inputs, 4 * width).T)
            recurrence.copy_(self._xavier(width, 4 * width).T)
            bias.zero_()[width : 2 * width] = 1  # Forget little at first.
            second_bias.zero_().requires_grad_(False)
        self._lstms.append(lstm)
        parameters = {"weight": weight, "recurrence": recurrence, "bias": bias}
        self._weights.update({f"{name}.{key}": value for key, value in parameters.items()})

    def _views(self) -> dict[str, Tensor]:
        """Return the weights laid out as the model file has them, sharing their memory."""
        flipped = {id(p) for lstm in self._lstms for p in lstm.parameters() if p.ndim == 2}
        return {
            name: value.detach().T if id(value) in flipped else value.detach()
            for name, value in self._weights.items()
        }

    def weights(self) -> dict[str, Floats]:
        """Return a copy of the weights, with each bias as one row."""
        return {name: np.atleast_2d(value.numpy()).copy() for name, value in self._views().items()}

    def assign(self, weights: Mapping[str, Floats]) -> None:
        """Take over weights in the form that `weights` returns."""
        for name, value in self._views().items():
            value.copy_(torch.from_numpy(weights[name]).reshape(value.shape))

    def fit(
        self,
        loss: Callable[[], Tensor],
        steps: int,
        on_step: Callable[[], object],
        *,
        only_fc8: bool = False,
    ) -> None:
        """Run Adam on fresh values of `loss`, with a warm-up and a cosine decay."""
        trained = [
            value for name, value in self._weights.items() if not only_fc8 or feeds_output(name)
        ]
        recipe = self._recipe
        optimiser = torch.optim.AdamW(trained, weight_decay=recipe.weight_decay, fused=True)
        for index in range(steps):
            scale = min((index + 1) / 30, 0.5 + 0.5 * math.cos(math.pi * index / steps))
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * scale
            optimiser.zero_grad()
            loss().backward(inputs=trained)  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            on_step()

    def predict(self, inputs: Floats, state: State, *, dropout: bool) -> tuple[Heads, State]:
        """Run windows (windows, steps, features) from a state, which is empty for a fresh one."""
        after: State = []

        def lstm(index: int, values: Tensor) -> Tensor:
            hidden, (last, cell) = self._lstms[index](values, state[index] if state else None)
            after.append((last.detach(), cell.detach()))
            return torch.as_tensor(hidden)

        def drop(values: Tensor, share: float = self._recipe.dropout) -> Tensor:
            if not dropout:
                return values
            # One mask for a whole window, or the recurrence would just average it away.
            kept = self._random.random((len(values), 1, values.shape[-1]), np.float32) >= share
            return values * torch.from_numpy(kept / np.float32(1 - share))

        values = (torch.from_numpy(inputs) - self._mean) * self._gain
        values[..., TIME_WIDTH:] = drop(values[..., TIME_WIDTH:], self._recipe.input_dropout)
        output = forward(self._recipe.architecture, self._weights, values, lstm, drop)
        return Heads.split(output, len(self._actions)), after

    def supervised_loss(self, batch: Batch) -> Tensor:
        """Return the loss on a labelled batch."""
        resumed = batch.resumable & (self._random.random(len(batch.resumable)) < RESUMED_SHARE)
        keep = torch.from_numpy(resumed)[:, None]
        state = [(hidden * keep, cell * keep) for hidden, cell in self._state]
        inputs = batch.inputs.copy()
        if state:  # Marked as first steps, these would teach the network to clear its state.
            inputs[resumed, 0, :TIME_WIDTH] = inputs[resumed, 1, :TIME_WIDTH]
        heads, self._state = self.predict(inputs, state, dropout=True)
        classes = self._recipe.class_weight * functional.cross_entropy(
            heads.classes.flatten(0, 1),
            torch.from_numpy(batch.classes).flatten(),
            ignore_index=UNKNOWN,
            label_smoothing=0.02,
        )
        taught = torch.from_numpy(batch.taught != UNKNOWN)
        if not taught.any():
            return classes
        action = torch.from_numpy(batch.taught)[taught][:, None]
        target = torch.from_numpy(batch.progress)[taught]
        predicted = heads.progress[taught].gather(1, action)[:, 0].sigmoid()
        terms = {
            "bo": 4 * boundary_observant(predicted, target, self._boundaries[action[:, 0]]),
            "l2": 20 * (predicted - target) ** 2,
        }
        progress = sum(terms[name].mean() for name in self._recipe.loss.split("+"))
        spread = heads.spread[taught].gather(1, action)[:, 0]
        times = torch.from_numpy(batch.times)
        applies = ~times.isnan()
        passed = torch.from_numpy(batch.passed)
        known = ~passed.isnan()
        return (
            classes
            + progress
            + 0.05 * gaussian_spread(spread, (predicted - target).detach()).mean()
            + 3 * pinball(heads.times[applies], times[applies]).mean()
            + 2 * functional.binary_cross_entropy_with_logits(heads.passed[known], passed[known])
        )
