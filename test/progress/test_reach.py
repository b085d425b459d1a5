from dataclasses import replace

import numpy as np
import pytest

from action_understanding.progress.reach import Reach
from action_understanding.records import ActorProgress, Forecast, Location

from ..stick_figures import figure

GREETING = ActorProgress(1, np.zeros(4), 1.0, "greet", upcoming=(Forecast("contact", 0.5, 0, 1),))


def place(*point):
    return Location(np.array(point, float), np.eye(3) * 1e-4, "depth")


def reported(actor, report=GREETING, other=None):
    reach = Reach()
    reach.observe(actor, 0.1)
    return reach.place(report, actor, other, 0.0)


def raising(wrist, **fields):
    actor = figure()
    actor.keypoints[wrist, 1] -= 40
    return replace(actor, **fields)


def test_the_raised_hand_is_named_without_any_calibration():
    assert [reported(raising(wrist)).hand for wrist in (9, 10)] == ["left", "right"]
    assert reported(raising(9)).hand_position is None
    assert reported(figure(lift=1), replace(GREETING, upcoming=())).hand == "both"


def test_contact_is_expected_further_towards_the_partner_and_less_surely():
    actor = raising(10, position=place(0, 0, 1), palms=(place(0.2, 0, 1), place(0, -0.1, 0.9)))
    report = reported(actor)
    assert report.hand_position is actor.palms[1]
    assert report.contact_position.point == pytest.approx([0, -0.1, 0.75], abs=1e-3)
    assert (report.contact_position.covariance.diagonal() > 1e-3).all()
    beside = reported(actor, other=replace(figure(2), position=place(1, 0, 1)))
    assert beside.contact_position.point == pytest.approx([0.15, -0.1, 0.9], abs=1e-3)


def test_a_hand_that_is_fully_out_is_met_where_it_is_and_a_past_contact_has_no_place():
    actor = raising(10, position=place(0, 0, 1), palms=(place(0.2, 0, 1), place(0, 0, 0.4)))
    assert reported(actor).contact_position.point == pytest.approx([0, 0, 0.4])
    after = replace(GREETING, passed=("start", "contact"), upcoming=())
    assert reported(actor, after).contact_position is None
