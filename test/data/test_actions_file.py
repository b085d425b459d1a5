from pathlib import Path

import pytest

from action_understanding.data.actions_file import define_actions, is_met, read_actions
from action_understanding.data.labels import Label
from action_understanding.errors import LabelError
from action_understanding.progress import ProgressModel

CONFIG = Path(__file__).parents[2] / "config"


def row(number, start, end, **events):
    return Label(number, Path("a.mp4"), "toss", start, end, events, None, "a")


def test_without_a_file_the_time_columns_are_events_and_durations_are_averaged():
    (toss,) = define_actions([row(2, 0, 4, let_go=1), row(3, 10, 16, let_go=13)], {})
    assert toss.events == ("start", "let_go", "end")
    assert (toss.durations, toss.boundaries.tolist()) == ((2, 3), [0, 0.4, 1])
    assert all(phase.telic for phase in toss.phases)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (row(3, 0, 4, up=1), "row 3, column down: each toss needs this time"),
        (row(3, 0, 4, down=1, up=2), "row 3, column down: it must not come before up"),
        (row(3, 0, 4, up=1, spin=2), "row 3, column spin: toss has only the events"),
    ],
)
def test_rows_that_disagree_about_events_are_named(second, message):
    with pytest.raises(LabelError, match=message):
        define_actions([row(2, 0, 4, up=1, down=2), second], {})


@pytest.mark.parametrize(
    "content",
    [
        b"toss: [start, up: telic, on, wait: atelic, end]",
        b"\xef\xbb\xbfToss:\r\n- Start\r\n- Up: TELIC\r\n\r\n- On\r\n- wait: Atelic\r\n- END\r\n",
        "toss: [start, up: telic, on, wait: atelic, end]".encode("utf-16"),
    ],
)
def test_an_actions_file_reads_the_same_however_it_was_typed(tmp_path, content):
    (path := tmp_path / "actions.yaml").write_bytes(content)
    toss = read_actions(path)["toss"]
    assert toss.events == ("start", "on", "end")
    assert [(phase.name, phase.telic) for phase in toss.phases] == [("up", True), ("wait", False)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no action"),
        ("toss: [start", "not valid YAML"),
        ("toss: [start, end]", "list events and phases in turn"),
        ("toss: [start, up, end]", "mark each phase as telic or atelic"),
        ("toss: [begin, up: telic, end]", "begin with start"),
        ("toss: [start, a: telic, aborted, b: telic, end]", "none `aborted`"),
        ("toss: {aimed: no}", "list events and phases in turn"),
        ("toss: {sequence: [start, a: telic, end], lenience: 2}", "toss: there is no key lenience"),
        ("toss: {sequence: [start, a: telic, end], aimed: maybe}", "aimed is maybe: give true or"),
        ("toss: {sequence: [start, a: telic, end], leniency: nan}", "give a number above 0"),
        ("toss: {sequence: [start, a: telic, end], leniency: [2]}", "give a number above 0"),
    ],
)
def test_a_wrong_actions_file_is_refused_with_the_cause(tmp_path, text, message):
    (path := tmp_path / "actions.yaml").write_text(text)
    with pytest.raises(LabelError, match=message):
        read_actions(path)


def test_an_offer_may_be_met_at_once_after_a_wait_or_never():
    rows = [
        row(2, 0, 3, contact=1),
        row(3, 0, 6, offered=1, contact=4),
        row(4, 0, 7, offered=1),
    ]
    (offer,) = define_actions(rows, {})
    assert offer.events == ("start", "offered", "contact", "end")
    assert (offer.phases[1].name, offer.phases[1].telic) == ("waiting", False)
    assert offer.durations == pytest.approx((1, 3, 2), abs=0.01)
    assert offer.boundaries == pytest.approx([0, 1 / 3, 1 / 3, 1], abs=0.01)
    assert [is_met(offer, each) for each in rows] == [True, True, False]


def test_the_papers_table_has_its_24_actions():
    actions = read_actions(CONFIG / "ucf101_24.yaml")
    assert len(actions) == 24
    assert len(actions["diving"].phases) == 5
    assert not actions["biking"].telic
    # The paper's own example of mixed phases.
    assert [phase.telic for phase in actions["pole_vault"].phases] == [False, True, True, True]


def test_the_recipes_actions_file_has_the_shipped_actions_and_three_offers():
    told = read_actions(CONFIG / "interactions.yaml")
    assert {a.name: a.aimed for a in ProgressModel.load("interactions").actions}.items() <= {
        name: action.aimed for name, action in told.items()
    }.items()
    assert {name for name, a in told.items() if a.offer} == {"handshake", "high_five", "hand_over"}
