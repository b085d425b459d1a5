import json
import math

import numpy as np

from action_understanding.outputs.jsonl import json_line
from action_understanding.records import Candidate, Forecast, Location


def test_a_line_holds_the_documented_keys(result):
    assert json.loads(json_line(result(events=["start"], passed=("start",)))) == {
        "stamp": 1.2,
        "actors": [
            {
                "id": 1,
                "box": [88, 40, 190, 300],
                "action": "handshake",
                "action_id": 7,
                "confidence": 0.93,
                "progress": 0.18,
                "progress_spread": 0,
                "phase": "reaching",
                "passed": ["start"],
                "upcoming": {
                    "contact": {"in": 0.42, "low": 0.31, "high": 0.58},
                    "end": {"in": 2.9, "low": 2.2, "high": 3.8},
                },
                "target_id": 0,
                "at_robot": False,
                "hand": "unknown",
                "position": None,
                "hand_position": None,
                "candidates": [],
                "intent": {
                    "act": "engage",
                    "valid": True,
                    "normal": 0.1,
                    "hidden": 0.2,
                    "overt": 0.7,
                    "engaging": False,
                    "cues": {},
                },
            }
        ],
        "events": [{"id": 1, "action": "handshake", "name": "start", "action_id": 7, "stamp": 1.2}],
    }


def test_a_bag_s_stamp_keeps_its_microseconds(result):
    line = json.loads(json_line(result(stamp=1_700_000_000.123456)))
    assert line["stamp"] == 1_700_000_000.123456
    assert line["actors"][0]["upcoming"]["contact"]["in"] == 0.42


def test_a_number_that_is_not_finite_is_null(result):
    assert '"progress_spread": null' in json_line(result(progress_spread=math.inf))


def test_candidates_and_positions_are_written(result):
    likely = Candidate("wave", 0.4, (Forecast("end", 2.2, 1.7, 3.2),), at_robot=True)
    place = Location(np.array([0.1, -0.2, 1.23456]), np.eye(3), "depth")
    (actor,) = json.loads(json_line(result(candidates=(likely,), position=place)))["actors"]
    assert actor["position"] == [0.1, -0.2, 1.235]
    assert actor["candidates"] == [
        {
            "action": "wave",
            "probability": 0.4,
            "upcoming": {"end": {"in": 1.0, "low": 0.5, "high": 2.0}},
            "target_id": 0,
            "at_robot": True,
        }
    ]
