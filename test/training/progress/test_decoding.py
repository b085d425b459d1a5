import numpy as np
import pytest

from action_understanding.progress.model import Decoding
from action_understanding.training.progress.decoding import Heard, beliefs_of, fit_decoding
from action_understanding.training.progress.steps import History, Performance

from ...progress.scripted import ACTIONS, IDLE, NAMES, STEP, estimate


def heard(name, chance, *, true):
    """A second of idling, and two in which the network gives an action some chance."""
    estimates = IDLE + [estimate(**{name: chance})] * 40
    stamps = np.arange(len(estimates)) * STEP
    performances = (Performance(NAMES.index(name), np.array([1.0, 3.0])),) * true
    return Heard(History(stamps, [], performances, ()), stamps, [STEP] * len(stamps), estimates)


def confidence(decoding, name, chance):
    beliefs = beliefs_of([heard(name, chance, true=True)], ACTIONS, decoding)[0]
    return beliefs[-1].probabilities[NAMES.index(name)]


@pytest.fixture(scope="module")
def cases():
    """Kicks at 0.9 are right in a third of the cases, and waves at 0.6 in nine tenths."""
    return [
        *(heard("kick", 0.9, true=index % 3 == 0) for index in range(30)),
        *(heard("wave", 0.6, true=index % 10 > 0) for index in range(30)),
    ]


def test_confidence_comes_to_be_the_share_of_cases_that_are_right(cases):
    decoding = fit_decoding(cases, ACTIONS, Decoding())
    assert confidence(decoding, "kick", 0.9) == pytest.approx(1 / 3, abs=0.12)
    assert confidence(decoding, "wave", 0.6) == pytest.approx(0.9, abs=0.1)
    assert decoding.starts["wave"][1] < confidence(decoding, "wave", 0.6)


def test_an_older_models_actions_keep_their_decoding(cases):
    first = Decoding(0.2, 1.1, {"kick": 0.5}, {"kick": [0.8, 0.9]}, 0.3, ["kick"])
    fitted = fit_decoding(cases, ACTIONS, first, kept=["kick"])
    assert (fitted.smoothing, fitted.keep, fitted.off) == (0.2, 0.3, ["kick"])
    assert (fitted.sharpness, fitted.bias["kick"]) == pytest.approx((1.1, 0.5))
    assert (fitted.starts["kick"], fitted.bias["wave"] > 0.5) == ([0.8, 0.9], True)
