import numpy as np
import pytest
import torch

from action_understanding.training.progress.losses import boundary_observant, pinball


@pytest.mark.parametrize(
    ("boundaries", "target", "predicted", "expected"),
    [
        # One phase: m = 0.5, r = 0.5, so e = ((p - 0.5)² + (q - 0.5)²) / 0.5.
        ([0, 1], 0.5, 0.7, 0.08 * 0.2),
        ([0, 1], 0.0, 0.2, 0.68 * 0.2),
        ([0, 1], 1.0, 0.0, 1.0),
        # The first of two phases: m = 0.2, r = 0.2, e = (0.01 + 0.01) / 0.08. The second gives 1.
        ([0, 0.4, 1], 0.1, 0.3, 0.25 * 0.2),
        # The second: m = 0.7, r = 0.3, e = (0.04 + 0.01) / 0.18. Padding changes nothing.
        ([0, 0.4, 1, 1], 0.9, 0.6, 0.05 / 0.18 * 0.3),
        # Far apart across a boundary, both potentials are capped at 1.
        ([0, 0.4, 1], 0.05, 0.9, 0.85),
    ],
)
def test_boundary_observant_matches_values_worked_out_from_the_equations(
    boundaries, target, predicted, expected
):
    loss = boundary_observant(*map(torch.tensor, (predicted, target, np.array(boundaries, float))))
    assert loss.item() == pytest.approx(expected, abs=1e-6)


def test_pinball_is_least_at_the_quantiles():
    outcomes = torch.linspace(0, 1, 1001)
    best = torch.tensor([0.1, 0.5, 0.9])
    for nudge in (*torch.eye(3) * 0.03, *torch.eye(3) * -0.03):
        assert pinball(best + nudge, outcomes).mean() > pinball(best, outcomes).mean()
