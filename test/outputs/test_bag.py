import runpy
from pathlib import Path

import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from action_understanding.errors import OutputError
from action_understanding.interfaces.bag_types import DEFINITIONS
from action_understanding.outputs.bag import write_bag

from .conftest import NANOSECONDS, SECONDS


def test_the_mcap_library_decodes_every_topic_from_the_embedded_definitions(written):
    with (written[0] / "bag.mcap").open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        messages = {channel.topic: m for _, channel, _, m in reader.iter_decoded_messages()}
    assert {*messages} == {"/action_tubes", "/action_progress", "/action_events", "/hidden_intent"}
    assert {
        (m.header.stamp.sec, m.header.stamp.nanosec, m.header.frame_id) for m in messages.values()
    } == {(SECONDS, NANOSECONDS, "eye")}
    assert messages["/action_progress"].actors[0].progress == pytest.approx(0.18)
    assert (messages["/action_events"].name, messages["/action_events"].target_id) == ("start", 2)
    assert list(messages["/action_tubes"].actors[0].features[0].values) == [0.5, -2]


def test_a_failure_leaves_no_bag_and_an_older_one_is_never_replaced(result, tmp_path):
    with pytest.raises(KeyError), write_bag(tmp_path / "bag") as bag:
        bag.write(result())
        raise KeyError
    assert not list(tmp_path.iterdir())
    with pytest.raises(OutputError, match="never replaced"), write_bag(tmp_path):
        pass


def test_the_packaged_definitions_are_those_in_msg():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "write_definitions.py"))
    assert DEFINITIONS.read_text() == tool["definitions"](), "run tools/write_definitions.py"
