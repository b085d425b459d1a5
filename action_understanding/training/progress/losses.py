"""ProgressNet's losses. Each returns one value per sample."""

from __future__ import annotations

import torch
from torch import Tensor

from action_understanding.progress.network import QUANTILES


def boundary_observant(predicted: Tensor, target: Tensor, boundaries: Tensor) -> Tensor:
    """Return the L1 error, weighted least in the middle of a phase.

    Args:
        predicted: Progress, of any shape.
        target: The true progress.
        boundaries: The progress at the events of each sample's action, in a further last
            dimension. Repeat the last value to pad.
    """
    lower, upper = boundaries[..., :-1], boundaries[..., 1:]
    middle, radius = (lower + upper) / 2, (upper - lower) / 2
    distance = (target[..., None] - middle) ** 2 + (predicted[..., None] - middle) ** 2
    potential = (distance / (2 * radius**2).clamp(min=1e-12)).clamp(max=1)  # Equation 2.
    potential = torch.where(radius > 0, potential, 1)
    return potential.amin(dim=-1) * (target - predicted).abs()  # Equation 3.


def pinball(quantiles: Tensor, target: Tensor) -> Tensor:
    """Return the loss whose minimum puts (..., 3) at the `QUANTILES` of the target."""
    levels = torch.tensor(QUANTILES)
    error = target[..., None] - quantiles
    return torch.maximum(levels * error, (levels - 1) * error).mean(dim=-1)


def gaussian_spread(log_spread: Tensor, error: Tensor) -> Tensor:
    """Return the loss whose minimum makes `log_spread` the log of the error's deviation."""
    log_spread = log_spread.clamp(min=-5)
    return log_spread + 0.5 * (error / log_spread.exp()) ** 2
