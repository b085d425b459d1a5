"""All the nodes with the shipped models, on the embedded clip, without `launch`."""

import re
import signal

import av
import pytest

from action_understanding.msg import ActionEvent, ActionProgressArray, HiddenIntentArray, TubeArray

pytestmark = pytest.mark.usefixtures("networks")

COMMAND = ("-m", "action_understanding")


def names_by_action(events):
    names = {}
    for event in events:
        names.setdefault((event.action, event.action_id), []).append(event.name)
    return names


def test_separate_processes_follow_a_handshake_through_its_events(graph, demo_clip):
    tubes = graph.record(TubeArray, "action_tubes")
    progress = graph.record(ActionProgressArray, "action_progress")
    intent = graph.record(HiddenIntentArray, "hidden_intent")
    events = graph.record(ActionEvent, "action_events")
    for name in ("tube_node", "progress_node", "intent_node"):
        graph.start(name)
    # Whoever is discovered after the first frame would miss it.
    graph.until(lambda: graph.node.count_subscribers(f"{graph.namespace}/action_tubes") == 3)
    assert graph.start("source_node", source=demo_clip, rate=0.5).wait(90) == 0

    graph.until(lambda: progress[-1].header == intent[-1].header == tubes[-1].header)
    # A publisher may discover this test's subscription only after its first messages.
    shared = min(map(len, (progress, intent, tubes)))
    assert shared > len(tubes) - 15
    for results in (progress, intent):
        assert [m.header for m in results[-shared:]] == [m.header for m in tubes[-shared:]]
    assert max(len(message.actors) for message in tubes) == 2
    assert any(actor.valid for message in intent for actor in message.actors)
    assert ["start", "contact", "release", "end"] in [
        names for (action, _), names in names_by_action(events).items() if action == "handshake"
    ]


@pytest.mark.parametrize("victim", ["tube_node", "progress_node"])
def test_stopping_a_node_aborts_the_running_actions(graph, demo_clip, victim):
    events = graph.record(ActionEvent, "action_events")
    nodes = {name: graph.start(name) for name in ("tube_node", "progress_node")}
    graph.start("source_node", source=demo_clip, rate=0.5, wait_for="[action_progress]")
    first = graph.until(lambda: events)[0]
    nodes[victim].end(signal.SIGKILL if victim == "tube_node" else signal.SIGINT)
    graph.until(lambda: names_by_action(events)[first.action, first.action_id][-1] == "aborted")


def test_one_process_plays_a_source_and_exits(graph, demo_clip):
    progress = graph.record(ActionProgressArray, "action_progress")
    intent = graph.record(HiddenIntentArray, "hidden_intent")
    arguments = graph.ros_arguments(max_actors=1)
    nodes = graph.run(*COMMAND, "nodes", "--source", demo_clip, "--rate", 2, *arguments)
    assert nodes.wait() == 0
    assert max(len(message.actors) for message in progress) == 1
    assert intent[0].act == "engage"


@pytest.mark.parametrize("option", ["--source", "--progress-model", "--intent-model", "--device"])
def test_one_process_refuses_what_is_not_there_in_one_line(graph, option):
    nodes = graph.run(*COMMAND, "nodes", option, "absent")
    assert nodes.wait() == 1
    assert re.fullmatch(r"error: .*absent.*\n", nodes.output)


def test_the_demo_tells_of_a_handshake_and_saves_its_video(graph, tmp_path):
    demo = graph.run(*COMMAND, "demo", cwd=tmp_path)
    assert demo.wait(90) == 0
    assert re.search(r"person \d +handshake +shaking +\d+% .*intent to engage: \d+%", demo.output)
    with av.open(str(tmp_path / "demo.mp4")) as video:
        assert video.streams.video[0].width == 640
        assert video.duration / av.time_base > 5
