"""What all managed nodes do, shown on nodes that run as processes of their own."""

import math
import signal
import time

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition

from action_understanding.msg import ActionProgressArray, HiddenIntentArray, TubeArray

CONSUMERS = [
    ("progress_node", ActionProgressArray, "action_progress"),
    ("intent_node", HiddenIntentArray, "hidden_intent"),
]


@pytest.mark.parametrize(("name", "kind", "topic"), CONSUMERS)
def test_a_node_is_active_by_default_and_answers_under_the_same_header(graph, name, kind, topic):
    results = graph.record(kind, topic)
    node = graph.start(name)
    publisher = graph.publisher(TubeArray, "action_tubes")
    stop = graph.stream(publisher, lambda: graph.tubes(time.time_ns()))
    graph.until(lambda: graph.health(name).get("level") == DiagnosticStatus.OK)
    assert float(graph.health(name)["input_rate_hz"]) > 0
    assert graph.until(lambda: results)[0].actors == []
    stop()

    spoilt, tubes = graph.tubes(1, [4]), graph.tubes(1_700_000_000_123_456_789, [4, 9], epoch=5)
    spoilt.actors[0].keypoints[0] = math.nan
    publisher.publish(spoilt)
    publisher.publish(tubes)
    graph.until(lambda: results[-1].epoch == 5)
    assert (results[-1].header, results[-1].received) == (tubes.header, tubes.received)
    assert [actor.actor_id for actor in results[-1].actors] == [4, 9]
    graph.until(lambda: graph.health(name)["errors"] == "1")

    assert node.end(signal.SIGTERM) == 0
    assert "Traceback" not in node.output


def test_a_failed_transition_says_why_and_an_impossible_one_is_refused(graph):
    node = graph.start("intent_node", autostart="false", model="absent.safetensors")
    assert not graph.transition("intent_node", Transition(id=Transition.TRANSITION_CONFIGURE))
    assert "cannot configure: there is no intent model at absent.safetensors" in node.output
    assert not graph.transition("intent_node", Transition(id=Transition.TRANSITION_ACTIVATE))
    assert graph.state("intent_node") == "unconfigured"


def test_an_inactive_node_takes_no_input_and_can_be_shut_down(graph):
    graph.start("intent_node")
    publisher = graph.publisher(TubeArray, "action_tubes")
    graph.until(publisher.get_subscription_count)
    assert graph.transition("intent_node", Transition(label="deactivate"))
    graph.until(lambda: not publisher.get_subscription_count())
    assert graph.transition("intent_node", Transition(label="shutdown"))
    assert graph.state("intent_node") == "finalized"


def test_silence_is_judged_by_a_timeout_that_can_change_while_running(graph):
    graph.start("intent_node", input_timeout=600.0, use_sim_time="true")
    graph.until(lambda: graph.health("intent_node").get("level") == DiagnosticStatus.WARN)
    assert graph.set_parameter("intent_node", "input_timeout", 0.1).successful
    graph.until(lambda: graph.health("intent_node")["level"] == DiagnosticStatus.ERROR)
    assert "action_tubes, which has no publisher" in graph.health("intent_node")["message"]


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("progress_node", {"model": "absent"}, "a shipped model"),
        ("intent_node", {"input_timeout": "soon"}, "give a number"),
        ("tube_node", {"device": "cuda:99"}, "cpu"),
        ("tube_node", {"detector": "never/prepared"}, "setup"),
        ("source_node", {"source": "absent.mp4"}, "give a video"),
        ("source_node", {"source": "[unclosed"}, "--ros-args"),
    ],
)
def test_a_node_that_cannot_start_exits_with_a_line_that_names_the_fix(
    graph, name, parameters, words
):
    node = graph.start(name, **parameters)
    assert node.wait() == 78
    (line,) = [line for line in node.output.splitlines() if line.startswith("error: ")]
    assert words in line
    assert "Traceback" not in node.output
