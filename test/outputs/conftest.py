from dataclasses import replace

import numpy as np
import pytest

from action_understanding.interfaces.bag_types import message_types
from action_understanding.outputs.bag import write_bag
from action_understanding.records import (
    ActorIntent,
    ActorProgress,
    Event,
    Forecast,
    Intent,
    Observation,
    Progress,
    Result,
    Tubes,
)
from action_understanding.sources.source import Receipt


@pytest.fixture(scope="session")
def result():
    """Build the result of a frame in which actor 1 reaches out, and the named events fire."""

    def build(
        stamp=1.2, events=(), action="handshake", box=(88, 40.2, 190, 299.7), valid=True, **state
    ):
        box = np.array(box, np.float32)
        keypoints = np.column_stack([np.linspace(box[:2], box[2:], 17), np.ones(17)])
        forecasts = (
            Forecast("contact", stamp + 0.42, stamp + 0.31, stamp + 0.58),
            Forecast("end", stamp + 2.9, stamp + 2.2, stamp + 3.8),
        )
        state = {
            "action_id": 7,
            "progress": 0.18,
            "phase": "reaching",
            "upcoming": forecasts,
        } | state
        actor = ActorProgress(1, box, np.float32(0.93), action, **state)
        return Result(
            Tubes(stamp, 640, 480, (Observation(1, box, keypoints, np.zeros((17, 3))),)),
            Progress(
                stamp, (actor,), tuple(Event(stamp, 1, actor.action_id, action, e) for e in events)
            ),
            Intent(stamp, "engage", (ActorIntent(1, np.bool_(valid), 0.1, 0.2, 0.7, {}),)),
        )

    return build


SECONDS, NANOSECONDS = 1_700_000_000, 123_456_789


@pytest.fixture
def written(result, tmp_path):
    """A bag of one frame, whose stamp no float holds, and that frame's result."""
    types, frame = message_types(), result(SECONDS + NANOSECONDS / 1e9, ["start"], target_id=2)
    actor = replace(frame.tubes.actors[0], features={"appearance": np.array([0.5, -2])})
    frame = replace(frame, tubes=replace(frame.tubes, actors=(actor,)))
    header = types.Header(stamp=types.Time(sec=SECONDS, nanosec=NANOSECONDS), frame_id="eye")
    with write_bag(tmp_path / "bag") as bag:
        bag.write(frame, Receipt(header, SECONDS + 0.25))
    return tmp_path / "bag", frame
