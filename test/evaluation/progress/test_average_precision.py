import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from action_understanding.evaluation.progress.average_precision import (
    MARGINS,
    ActionBox,
    match_boxes,
    mean_areas,
)

HERE, ELSEWHERE = np.array([0.0, 0, 10, 10]), np.array([20.0, 20, 30, 30])
SHARE = st.floats(0, 1)
# Scores come from a few values, so that ties are common.
FRAME = st.tuples(
    st.sampled_from(["predicted", "missed", "false"]), st.integers(0, 5), SHARE, SHARE
)
FRAMES = st.lists(FRAME, max_size=20).map(lambda frames: [("predicted", 3, 0.0, 1.0), *frames])


def mapp(truths, predictions, margins=MARGINS):
    areas = mean_areas([match_boxes(truths, predictions, margins)])
    return {} if areas is None else dict(zip(margins, areas, strict=True))


def boxes(classes):
    truths, predictions = [], []
    for action, frames in enumerate(classes):
        for frame, (kind, score, truth, guess) in enumerate(frames):
            if kind != "false":
                truths.append(ActionBox(frame, str(action), HERE, truth))
            if kind != "missed":
                predictions.append(ActionBox(frame, str(action), HERE, guess, score))
    return truths, predictions


@given(st.lists(FRAMES, min_size=1, max_size=3))
def test_mapp_at_margin_1_is_scikit_learn_s_average_precision(classes):
    expected = []
    for frames in classes:
        right, scores = zip(
            *((k == "predicted", s) for k, s, *_ in frames if k != "missed"), strict=True
        )
        # scikit-learn knows only the positives that have a score.
        recalled = sum(right) / sum(kind != "false" for kind, *_ in frames)
        expected.append(average_precision_score(right, scores) * recalled)
    assert mapp(*boxes(classes))[1.0] == pytest.approx(np.mean(expected))


@given(st.lists(FRAMES, min_size=1, max_size=2), st.integers(0, 20))
def test_sources_matched_apart_pool_to_the_figure_of_the_whole(classes, split):
    whole = boxes(classes)
    parts = [
        match_boxes(*([box for box in side if (box.frame < split) == early] for side in whole))
        for early in (True, False)
    ]
    assert mean_areas(parts) == pytest.approx([*mapp(*whole).values()])


def test_a_wrong_place_a_wrong_progress_and_a_second_box_are_all_false():
    truths = [ActionBox(frame, "hug", HERE, 0.5) for frame in range(3)]
    predictions = [
        ActionBox(0, "hug", HERE, 0.5, 0.9),
        ActionBox(0, "hug", HERE, 0.5, 0.8),
        ActionBox(1, "hug", ELSEWHERE, 0.5, 0.7),
        ActionBox(2, "hug", HERE, 0.8, 0.6),
    ]
    assert mapp(truths, predictions, (0.1, 0.4)) == pytest.approx(
        {0.1: 1 / 3, 0.4: (1 + 2 / 4) / 3}
    )
