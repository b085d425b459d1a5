import numpy as np
import pytest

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
