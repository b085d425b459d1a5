import itertools
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from array import array
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS, which has no build for this Python")

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from action_understanding.msg import Box, Tube, TubeArray
from action_understanding.ros.outputs.conversion import image_message
from action_understanding.ros.runtime.clock import to_stamp
from action_understanding.ros.runtime.parameters import Parameters
from action_understanding.ros.runtime.settings import NODE_SETTINGS
from action_understanding.sources import open_source

FLICKER = itertools.cycle([0, 1, 2])
"""A sensor's noise, without which a camera counts as frozen."""

PATIENCE = 40.0
"""Seconds before a wait fails. It is long, so that a busy machine fails no test."""


@pytest.fixture(scope="session", autouse=True)
def private_graph(tmp_path_factory):
    """Keep the tests' messages on this host, and away from any robot's domain."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        patch.setenv("ROS_DOMAIN_ID", str(20 + os.getpid() % 50))
        patch.setenv("ROS_LOG_DIR", str(tmp_path_factory.mktemp("ros_log")))
        patch.delenv("ROS_STATIC_PEERS", raising=False)
        yield


class Program:
    """A child process whose output goes to a file."""

    def __init__(self, command, log, **options):
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=file, stderr=subprocess.STDOUT, **options
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait(self, timeout=PATIENCE):
        return self.process.wait(timeout)

    def end(self, number=signal.SIGINT):
        self.process.send_signal(number)
        try:
            return self.wait()
        finally:
            self.process.kill()


class Graph:
    """A namespace of its own, with a node that watches and feeds the nodes under test."""

    def __init__(self, folder):
        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        self.context = Context()
        self._folder = folder
        self._programs = []
        self._closed = False
        self._resources = ExitStack()
        rclpy.init(args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._diagnostics = self.record(DiagnosticArray, "/diagnostics")
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while not self._closed:
            self.executor.spin_once(0.05)

    def close(self):
        self._resources.close()
        self._closed = True
        self._thread.join()
        for node in self.executor.get_nodes():
            node.destroy_node()
        self.executor.shutdown()
        self.context.shutdown()

    def run(self, *command, prefix=(), **options):
        """Run Python with these arguments, under the command `prefix`."""
        return self.execute(*prefix, sys.executable, *command, **options)

    def execute(self, *command, **options):
        """Run any program, until the test ends."""
        program = Program(command, self._folder / f"{uuid.uuid4().hex}.log", **options)
        self._programs.append(program)
        self._resources.callback(program.end)
        return program

    def ros_arguments(self, namespace="", **parameters):
        words = ["--ros-args", "-r", f"__ns:={self.namespace}/{namespace}".rstrip("/")]
        for name, value in parameters.items():
            words += ["-p", f"{name}:={value}"]
        return words

    def start(self, name, *arguments, prefix=(), **parameters):
        """Run an installed node as a process of its own."""
        prefixes = [*os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep), sys.prefix]
        places = (Path(prefix, "lib", "action_understanding", name) for prefix in prefixes)
        executable = next(filter(Path.exists, places))
        return self.run(executable, *self.ros_arguments(**parameters), *arguments, prefix=prefix)

    def until(self, condition):
        """Return the condition's first true value."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            if time.monotonic() > deadline:
                outputs = "\n".join(program.output for program in self._programs)
                pytest.fail(f"the condition never held. The programs said:\n{outputs}")
            time.sleep(0.01)
        return value

    def record(self, kind, topic):
        """Return a list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), 200)
        return messages

    def publisher(self, kind, topic, reliable=True):
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        return self.node.create_publisher(kind, topic, QoSProfile(depth=10, reliability=policy))

    def stream(self, publisher, make):
        """Publish `make()` 20 times a second, and return the function that stops that."""
        stopped = threading.Event()

        def publish():
            while not stopped.wait(0.05):
                publisher.publish(make())

        def stop():
            stopped.set()
            thread.join()

        thread = threading.Thread(target=publish, daemon=True)
        thread.start()
        self._resources.callback(stop)
        return stop

    def film(self, picture, topic="image"):
        """Stream a still scene, and return the function that stops that."""
        return self.stream(
            self.publisher(Image, topic),
            lambda: image_message(
                picture ^ next(FLICKER), Header(stamp=to_stamp(time.time_ns()), frame_id="eye")
            ),
        )

    def call(self, kind, name, **request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        # Discovery can complete for the request before it does for the reply.
        time.sleep(0.1)
        future = self.on_executor(lambda: client.call_async(kind.Request(**request)))
        self.until(future.done)
        return future.result()

    def on_executor(self, function):
        task = self.executor.create_task(function)
        self.until(task.done)
        return task.result()

    def state(self, node):
        return self.call(GetState, f"{node}/get_state").current_state.label

    def transition(self, node, transition):
        return self.call(ChangeState, f"{node}/change_state", transition=transition).success

    def set_parameter(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def health(self, node):
        """Return the node's newest diagnostics as a dictionary; empty before the first."""
        for message in reversed(self._diagnostics):
            for status in message.status:
                if status.name == f"{self.namespace}/{node}":
                    values = {entry.key: entry.value for entry in status.values}
                    return {"level": status.level, "message": status.message, **values}
        return {}

    @staticmethod
    def image(stamp, width=64, height=48):
        """Return a grey picture with a stamp in nanoseconds."""
        data = array("B", bytes([128 + next(FLICKER)]) * (3 * width * height))
        message = Image(width=width, height=height, encoding="bgr8", step=3 * width, data=data)
        message.header.frame_id = "eye"
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        return message

    @staticmethod
    def tubes(stamp, actors=(), epoch=1, received=None):
        """Return observations of people who stand still, with stamps in nanoseconds."""
        keypoints = np.column_stack([np.full(17, 150), np.linspace(60, 380, 17), np.ones(17)])
        message = TubeArray(width=640, height=480, epoch=epoch)
        message.actors = [
            Tube(
                actor_id=actor,
                box=Box(x1=100.0, y1=50.0, x2=200.0, y2=400.0),
                keypoints=keypoints.astype(np.float32).ravel(),
            )
            for actor in actors
        ]
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        message.received.sec, message.received.nanosec = divmod(received or time.time_ns(), 10**9)
        return message


@pytest.fixture(scope="session")
def two_people(demo_clip):
    """A picture, 640 by 480, with someone standing in each half."""
    with open_source(demo_clip) as source:
        return next(iter(source)).image


@pytest.fixture
def graph(tmp_path):
    graph = Graph(tmp_path)
    yield graph
    graph.close()


@pytest.fixture
def declare(graph):
    def declare(name, *arguments, namespace="/"):
        node = rclpy.create_node(
            name, namespace=namespace, context=graph.context, cli_args=["--ros-args", *arguments]
        )
        graph.executor.add_node(node)
        return node, Parameters(node, NODE_SETTINGS[name])

    return declare
