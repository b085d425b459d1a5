"""ProgressNet: FC7, two recurrent layers and FC8, on torch tensors or NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from action_understanding.records import Floats
from action_understanding.settings import FEATURES

if TYPE_CHECKING:
    from action_understanding.progress.actions import Action

TIME_SCALE = 0.5
"""Times to events are learnt as asinh(seconds / TIME_SCALE): finely when near, loosely when far."""

QUANTILES = (0.1, 0.5, 0.9)


@dataclass(frozen=True)
class Architecture:
    """The network's shape.

    Attributes:
        inputs: Among `pose`, `hand`, `holding`, `appearance` and, as a control, `noise`.
        widths: The units in each layer after FC7.
        recurrent: LSTMs, or else the plain layers of ProgressNet Static.
        shortcuts: FC8 reads every layer, where in the paper it reads the last.
    """

    inputs: tuple[str, ...] = ("pose",)
    fc7: int = 128
    widths: tuple[int, ...] = (64, 32)
    recurrent: bool = True
    shortcuts: bool = True

    @property
    def features(self) -> tuple[str, ...]:
        """The named vectors that it needs from the tube stage."""
        return tuple(name for name in self.inputs if name in FEATURES)


@dataclass(frozen=True)
class Heads:
    """FC8's output, split up.

    Attributes:
        classes: Logits (..., actions + 1), with idle last.
        progress: Logits (..., actions), each on the premise that this action is under way.
        spread: The log of the standard deviation of progress (..., actions).
        times: Scaled time to each action's events after `start`, at `QUANTILES` (..., events, 3).
        passed: Logits that each of those events is past (..., events).
    """

    classes: Any
    progress: Any
    spread: Any
    times: Any
    passed: Any

    @classmethod
    def split(cls, output: Any, actions: int) -> Heads:
        """Split FC8's output, whose last dimension has `output_width` entries."""
        first = 3 * actions + 1
        events = (output.shape[-1] - first) // (len(QUANTILES) + 1)
        return cls(
            output[..., : actions + 1],
            output[..., actions + 1 : 2 * actions + 1],
            output[..., 2 * actions + 1 : first],
            output[..., first:-events].reshape(*output.shape[:-1], events, len(QUANTILES)),
            output[..., -events:],
        )


def event_offsets(actions: Sequence[Action]) -> list[int]:
    """Return where each action's events begin in `Heads.times`, and lastly their total."""
    return [0, *np.cumsum([len(action.phases) for action in actions]).tolist()]


def output_width(actions: Sequence[Action]) -> int:
    """Return the number of FC8's outputs."""
    return 3 * len(actions) + 1 + (len(QUANTILES) + 1) * event_offsets(actions)[-1]


def feeds_output(name: str) -> bool:
    """Tell whether a weight's last dimension is FC8's outputs."""
    return name.startswith("fc8") or name.endswith("shortcut")


def forward(
    architecture: Architecture,
    weights: Mapping[str, Any],
    inputs: Any,
    lstm: Callable[[int, Any], Any],
    drop: Callable[[Any], Any] = lambda hidden: hidden,
) -> Any:
    """Return FC8's output.

    Args:
        architecture: The network's shape.
        weights: Matrices are (..., inputs, outputs).
        inputs: Standardised features in the last dimension.
        lstm: Runs the numbered LSTM on its input. It holds the recurrent state.
        drop: Dropout, in training.
    """

    def dense(name: str, values: Any) -> Any:
        return values @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    hidden = drop(dense("fc7", inputs).clip(min=0))
    output = hidden @ weights["fc7.shortcut"] if architecture.shortcuts else 0
    for index in range(len(architecture.widths)):
        if index and architecture.shortcuts:
            output = output + hidden @ weights[f"layer{index - 1}.shortcut"]
        if architecture.recurrent:
            hidden = lstm(index, hidden)
        else:
            hidden = drop(dense(f"layer{index}", hidden).clip(min=0))
    return output + dense("fc8", hidden)


def step(
    architecture: Architecture, weights: Mapping[str, Floats], inputs: Floats, state: Floats
) -> tuple[Floats, Floats]:
    """Advance every actor by one step, in every member of an ensemble.

    Args:
        architecture: The network's shape.
        weights: With the members in the first dimension.
        inputs: Shape (actors, features).
        state: Shape (members, actors, 2 x the sum of the widths), zero at first.

    Returns:
        FC8's output (members, actors, outputs) and the new state.
    """
    state = state.copy()

    def lstm(index: int, values: Floats) -> Floats:
        width, first = architecture.widths[index], 2 * sum(architecture.widths[:index])
        hidden, cell = (
            state[..., first : first + width],
            state[..., first + width : first + 2 * width],
        )
        name = f"layer{index}"
        gates = values @ weights[f"{name}.weight"] + hidden @ weights[f"{name}.recurrence"]
        gates += weights[f"{name}.bias"]
        opened = 0.5 + 0.5 * np.tanh(0.5 * gates)  # In torch's order: input, forget, cell, output.
        cell *= opened[..., width : 2 * width]
        cell += opened[..., :width] * np.tanh(gates[..., 2 * width : 3 * width])
        hidden[...] = opened[..., 3 * width :] * np.tanh(cell)
        return hidden

    return forward(architecture, weights, inputs, lstm), state
