"""The progress node, its goals, the client and the example, over DDS.

A scripted stage stands in for the model, so that every forecast is known in advance.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool

from action_understanding.action import WaitForEvent
from action_understanding.errors import SettingError
from action_understanding.msg import ActionEvent, ActorProgress, TubeArray
from action_understanding.records import ActorProgress as Doing
from action_understanding.records import Event, Forecast, Progress
from action_understanding.ros.client import Client, Outcome
from action_understanding.ros.goals import MAX_GOALS
from action_understanding.ros.nodes import progress_node
from action_understanding.ros.runtime.clock import to_stamp

EXAMPLE = Path(__file__).parents[3] / "examples" / "handshake.py"
EVENTS = ("start", "contact", "release", "end")


class ScriptedStage:
    """Person 1 shakes hands when told to, with each event exactly when it was forecast."""

    def __init__(self):
        self.actions = {"handshake": SimpleNamespace(events=EVENTS)}
        self.published = ("handshake",)
        self.touches = []
        self.withdraw = False
        self._plan = None
        self._coming = {}

    def offer(self, contact_in, at_robot=True):
        self._at_robot = at_robot
        self._plan = (0, contact_in, contact_in + 0.5, contact_in + 0.7)

    def update(self, tubes):
        if self._plan:
            self._coming = {n: tubes.stamp + t for n, t in zip(EVENTS, self._plan, strict=True)}
            self._plan, self.contact_at = None, time.time() + self._plan[1]
        events = self.abort(tubes.stamp) if self.withdraw or not tubes.actors else ()
        for name in [name for name, stamp in self._coming.items() if stamp <= tubes.stamp]:
            events += (Event(self._coming.pop(name), 1, 1, "handshake", name),)
        doing = {}
        if self._coming:
            upcoming = tuple(Forecast(name, t, t, t) for name, t in self._coming.items())
            doing = {"action": "handshake", "action_id": 1, "upcoming": upcoming}
            doing["at_robot"] = self._at_robot
        actors = tuple(Doing(a.actor_id, np.zeros(4), 1.0, **doing) for a in tubes.actors)
        return Progress(tubes.stamp, actors, events)

    def touch(self, stamp, touching):
        self.touches.append((stamp, touching))

    def abort(self, stamp):
        running, self._coming = self._coming, {}
        return (Event(stamp, 1, 1, "handshake", "aborted"),) if running else ()


@pytest.fixture
def robot(graph, monkeypatch):
    """A progress node with a live camera on one person, and a client."""
    robot = SimpleNamespace(stage=ScriptedStage(), people=[1], epoch=1, stamp=time.time_ns)
    monkeypatch.setattr(progress_node, "ProgressStage", lambda _: robot.stage)
    robot.node = progress_node.ProgressNode(namespace=graph.namespace, context=graph.context)
    robot.node.start()
    graph.executor.add_node(robot.node)
    robot.events = graph.record(ActionEvent, "action_events")
    robot.stop_camera = graph.stream(
        graph.publisher(TubeArray, "action_tubes"),
        lambda: graph.tubes(robot.stamp(), robot.people, robot.epoch),
    )

    def ask(event="contact", **goal):
        """Send a goal, and return its future answer once the server holds it."""
        count = robot.node.details()["waiting_goals"]
        future = pool.submit(robot.client.wait_for_event, "handshake", event, **goal)
        graph.until(lambda: future.done() or robot.node.details()["waiting_goals"] > count)
        return future

    robot.ask = ask
    with ThreadPoolExecutor() as pool, Client(graph.namespace, arguments=[]) as robot.client:
        graph.until(lambda: robot.client.actors)
        yield robot


@pytest.mark.parametrize(
    "stamp",
    [
        pytest.param(time.time_ns, id="right clock"),
        pytest.param(lambda: time.time_ns() - 10**10, id="camera 10 s behind"),
        pytest.param(lambda: 0, id="no stamps"),
    ],
)
def test_a_goal_is_answered_a_lead_time_before_the_event(graph, robot, stamp):
    robot.stamp = stamp
    future = robot.ask(lead_time=1.0)
    robot.stage.offer(contact_in=1.6)
    answer = future.result()

    assert answer.due
    assert answer.actor.actor_id == 1
    assert 0.5 < answer.time_left <= 1.0
    assert robot.stage.contact_at - time.time() == pytest.approx(answer.time_left, abs=0.3)
    assert robot.client.time_until(1, "contact") == pytest.approx(answer.time_left, abs=0.3)


@pytest.mark.parametrize("speed", [None, 2], ids=["no clock", "clock at double speed"])
def test_under_sim_time_the_lead_time_is_on_the_clock_that_runs(graph, robot, speed):
    use_sim_time = [Parameter("use_sim_time", value=True)]
    assert graph.on_executor(lambda: robot.node.set_parameters(use_sim_time))[0].successful
    if speed:
        began = time.time_ns()
        robot.stamp = lambda: 10**9 + speed * (time.time_ns() - began)
        graph.stream(graph.publisher(Clock, "/clock"), lambda: Clock(clock=to_stamp(robot.stamp())))
        graph.until(lambda: robot.node.origin and 0 < robot.node.origin.seconds < 1000)
    future = robot.ask(lead_time=1.0)
    robot.stage.offer(contact_in=1.6)
    answer = future.result()

    assert answer.due
    assert 0.4 < answer.time_left <= 1.0
    waited = time.time() - (robot.stage.contact_at - 1.6)
    assert waited == pytest.approx(0.6 / (speed or 1), abs=0.25)


def test_several_goals_wait_at_once_and_each_event_is_published_once(graph, robot):
    futures = [robot.ask(event) for event in EVENTS]
    robot.stage.offer(contact_in=0.3)
    assert all(future.result().due for future in futures)
    graph.until(lambda: len(robot.events) == 4)
    assert [(event.name, event.target) for event in robot.events] == [
        (name, ActorProgress.TARGET_ROBOT) for name in EVENTS
    ]


def test_two_visitors_shaking_hands_do_not_answer_the_default_goal(robot):
    ours, any_target = robot.ask(timeout=2.0), robot.ask(any_target=True)
    robot.stage.offer(contact_in=0.2, at_robot=False)
    assert any_target.result().due
    assert ours.result().outcome is Outcome.TIMED_OUT


@pytest.mark.parametrize(
    ("mishap", "outcome"),
    [
        (lambda robot, _: setattr(robot.stage, "withdraw", True), Outcome.WITHDRAWN),
        (lambda robot, _: robot.people.clear(), Outcome.LOST),
        (lambda robot, _: setattr(robot, "epoch", 2), Outcome.LOST),
        (lambda robot, _: setattr(robot, "stamp", time.monotonic_ns), Outcome.LOST),
        (lambda robot, _: setattr(robot.stage, "update", None), Outcome.LOST),
        (lambda robot, _: robot.stop_camera(), Outcome.STALE),
        (lambda robot, graph: graph.on_executor(robot.node.stop), Outcome.STALE),
    ],
    ids=["withdrawn", "left", "tube node restarted", "looped", "bug", "silence", "node stopped"],
)
def test_a_mishap_aborts_the_action_and_ends_the_goal(graph, robot, mishap, outcome):
    future = robot.ask()
    robot.stage.offer(contact_in=20.0)
    graph.until(lambda: robot.events)
    mishap(robot, graph)

    assert future.result().outcome is outcome
    graph.until(lambda: len(robot.events) == 2)
    assert [(event.name, event.epoch) for event in robot.events] == [("start", 1), ("aborted", 1)]


def test_a_forecast_from_before_a_silence_answers_no_goal(graph, robot):
    future = robot.ask(lead_time=19.1)
    robot.stage.offer(contact_in=20.0)
    graph.until(lambda: robot.events)
    robot.stop_camera()
    assert future.result().outcome is Outcome.STALE
    assert robot.client.stale
    assert (robot.client.actors, robot.client.time_until(1, "contact")) == ((), None)


def test_a_goal_gets_feedback_and_can_be_cancelled(graph, robot):
    goals, feedback = ActionClient(graph.node, WaitForEvent, "wait_for_event"), []
    graph.until(goals.server_is_ready)
    robot.stage.offer(contact_in=20.0)
    goal = WaitForEvent.Goal(action="handshake", event="contact")
    accepted = graph.on_executor(lambda: goals.send_goal_async(goal, feedback.append))
    graph.until(lambda: len(feedback) > 3)
    assert 10 < feedback[-1].feedback.time_left < feedback[0].feedback.time_left <= 20

    result = graph.on_executor(accepted.result().get_result_async)
    graph.on_executor(accepted.result().cancel_goal_async)
    graph.until(result.done)
    assert result.result().status == GoalStatus.STATUS_CANCELED
    assert result.result().result.outcome == WaitForEvent.Result.CANCELED


def test_a_touch_reaches_the_stage_on_the_cameras_clock(graph, robot):
    robot.stamp = lambda: time.time_ns() - 10**11
    graph.until(lambda: robot.node.origin and robot.node.origin.seconds < time.time() - 50)
    graph.stream(graph.publisher(Bool, "touch", reliable=False), lambda: Bool(data=True))
    assert graph.until(lambda: robot.stage.touches)[-1] == (
        pytest.approx(time.time() - 100, abs=5),
        True,
    )


def test_every_goal_of_a_burst_is_answered_and_those_beyond_the_limit_are_refused(graph, robot):
    def ask(_):
        try:
            return robot.client.wait_for_event("handshake", "contact", timeout=60).due
        except SettingError as error:
            refusals.append(str(error))
            return False

    refusals, patient = [], [Parameter("input_timeout", value=60.0)]
    graph.on_executor(lambda: robot.node.set_parameters(patient))
    with ThreadPoolExecutor(MAX_GOALS + 4) as pool:
        answers = pool.map(ask, range(MAX_GOALS + 4))
        graph.until(lambda: len(refusals) == 4)
        robot.stage.offer(contact_in=0)
        assert sum(answers) == MAX_GOALS
    assert all("waiting already" in refusal for refusal in refusals)


def test_the_goal_of_a_client_that_has_died_is_dropped_and_no_other(graph, robot):
    ours = robot.ask(timeout=0)
    code = "from action_understanding.ros.client import Client\n"
    code += "client = Client()\nwhile True: client.wait_for_event('handshake', 'end', timeout=0)"
    other = graph.run("-c", code, *graph.ros_arguments())
    graph.until(lambda: robot.node.details()["waiting_goals"] == 2)
    other.process.kill()
    graph.until(lambda: robot.node.details()["waiting_goals"] == 1)
    robot.stage.offer(contact_in=0.2)
    assert ours.result().due


def test_a_waiting_client_is_told_when_the_node_is_killed_and_started_again(graph):
    first = graph.start("progress_node")
    graph.stream(graph.publisher(TubeArray, "action_tubes"), lambda: graph.tubes(time.time_ns()))
    with ThreadPoolExecutor() as pool, Client(graph.namespace, max_age=60, arguments=[]) as client:
        graph.until(lambda: not client.stale)
        answer = pool.submit(client.wait_for_event, "handshake", "contact", timeout=0)
        graph.until(lambda: graph.health("progress_node").get("waiting_goals") == "1")
        first.process.kill()
        graph.start("progress_node")
        graph.until(answer.done)
        assert (answer.result().outcome, "again" in answer.result().message) == (
            Outcome.STALE,
            True,
        )


def test_a_misspelt_event_is_an_error_that_lists_the_right_ones(robot):
    with pytest.raises(SettingError, match="start, contact, release, end"):
        robot.client.wait_for_event("handshake", "touch")


def test_the_client_does_not_wait_for_a_server_that_is_not_there(graph):
    with Client(graph.namespace, arguments=[]) as client:
        assert client.stale
        assert client.wait_for_event("handshake", "contact").outcome is Outcome.STALE


def test_the_client_does_not_wait_for_a_server_that_hangs(graph, robot):
    future = robot.ask()
    graph.executor.remove_node(robot.node)
    assert future.result().outcome is Outcome.STALE
    graph.executor.add_node(robot.node)


@pytest.mark.parametrize(("withdraw", "last"), [(False, "let go"), (True, "withdraw (WITHDRAWN)")])
def test_the_example_meets_a_hand_and_withdraws_with_it(graph, robot, withdraw, last):
    example = graph.run(EXAMPLE, *graph.ros_arguments())
    graph.until(lambda: graph.node.count_subscribers(f"{graph.namespace}/action_progress") == 2)
    robot.stage.offer(contact_in=2.0)
    graph.until(lambda: "reach" in example.output and robot.node.details()["waiting_goals"])
    robot.stage.withdraw = withdraw

    assert example.wait() == 0
    times, motions = zip(
        *(line.split(" arm: ") for line in example.output.splitlines()), strict=True
    )
    assert (motions[0], motions[1][:5], motions[2]) == ("ready", "reach", last)
    assert robot.stage.contact_at - float(times[1]) == pytest.approx(0.5, abs=0.3)
