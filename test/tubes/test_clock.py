import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.tubes.clock import StreamClock


def verdicts(stamps):
    clock = StreamClock()
    return " ".join(clock.admit(stamp) for stamp in stamps)


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([1.0, 1.0, 1.1], "next drop next"),
        ([1.00, 1.07, 1.03, 1.1], "next next drop next"),
        ([10.0, 10.1, 0.0, 0.1], "next next break next"),
        ([10.0, 10.1, 0.0, 10.13, 0.1], "next next break drop next"),
        ([1.0, 60.0, 60.1], "next break next"),
        ([1.0, float("nan"), 1.1], "next drop next"),
        # A bag of under a second, looped.
        ([0.7, 0.8, 0.0, 0.1, 0.2, 0.3, 0.4], "next next drop drop drop break next"),
    ],
)
def test_stamps_are_sorted_into_runs(stamps, expected):
    assert verdicts(stamps) == expected


@given(st.lists(st.floats(0, 20), max_size=20), st.floats(0, 20))
def test_no_history_stops_a_steady_camera_for_long(history, origin):
    steady = [origin + index / 30 for index in range(12)]
    assert verdicts(history + steady).endswith("next next")


@given(st.lists(st.floats(0, 5), max_size=30))
def test_admitted_stamps_rise_within_a_run(stamps):
    clock, newest = StreamClock(), -1.0
    for stamp in stamps:
        verdict = clock.admit(stamp)
        assert verdict != "next" or stamp > newest
        newest = newest if verdict == "drop" else stamp
