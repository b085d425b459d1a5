"""What the benchmarks of running nodes share: a camera, the nodes' processes and a subscriber."""

from __future__ import annotations

import argparse
import itertools
import json
import os
import platform
import signal
import subprocess
import sys
import threading
import time
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import footage
import numpy as np
import psutil
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from action_understanding.cli.demo import CLIP
from action_understanding.errors import ActionUnderstandingError
from action_understanding.files import atomic_write
from action_understanding.interfaces.origin import to_nanoseconds
from action_understanding.msg import ActionProgressArray, HiddenIntentArray
from action_understanding.records import Pixels
from action_understanding.ros.outputs.conversion import image_message
from action_understanding.ros.runtime.clock import to_stamp

START_LIMIT = 120.0
ONE_NODE = "from action_understanding.ros.executables import main; raise SystemExit(main({!r}))"


def to_message(picture: Pixels, jpeg: bool) -> Any:
    """Return a picture as a camera would publish it."""
    if not jpeg:
        return image_message(picture, Header())
    data = array("B", cv2.imencode(".jpg", picture)[1].tobytes())
    return CompressedImage(format="jpeg", data=data)


@contextmanager
def running_nodes(count: int, arguments: list[str]) -> Iterator[list[psutil.Popen]]:
    """Run the nodes in one process or in three."""
    commands = [["-m", "action_understanding", "nodes", *arguments]]
    if count == 3:
        names = ("tube_node", "progress_node", "intent_node")
        commands = [["-c", ONE_NODE.format(name), *arguments] for name in names]
    with ExitStack() as resources:
        processes = []
        for command in commands:
            process = psutil.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
            resources.callback(process.wait)
            resources.callback(_interrupt, process)
            processes.append(process)
        yield processes


def _interrupt(process: psutil.Popen) -> None:
    if process.poll() is None:
        process.send_signal(signal.SIGINT)


@dataclass(frozen=True)
class Reel:
    """Images that were filmed at `filmed` a second, and are published in a loop at `rate`.

    Attributes:
        beside: For each image, the messages by topic that are sent with it.
    """

    images: Sequence[Any]
    rate: float
    filmed: float = footage.RATE
    beside: Sequence[Mapping[str, Any]] = ()
    began: float = field(default_factory=time.time)


class Robot:
    """A camera on its own thread, and a subscriber to both results.

    Attributes:
        reel: What the camera shows. Assign another at any time.
        sent: The stamp of each image, in nanoseconds.
        progress, intent: By stamp, when the result arrived and how many people it held.
    """

    def __init__(self, node: Node, jpeg: bool, reliable: bool) -> None:
        self.jpeg = jpeg
        self.blanks = [to_message(np.full((48, 64, 3), level, np.uint8), jpeg) for level in (0, 4)]
        self.reel = Reel(self.blanks, footage.RATE)
        self.sent: list[int] = []
        self.progress = self._record(node, ActionProgressArray, "action_progress")
        self.intent = self._record(node, HiddenIntentArray, "hidden_intent")
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._publishers = {
            topic: node.create_publisher(kind, topic, QoSProfile(depth=5, reliability=policy))
            for topic, kind in (
                ("image", type(self.blanks[0])),
                ("depth", Image),
                ("camera_info", CameraInfo),
            )
        }
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._film)
        self._thread.start()

    def stop(self) -> None:
        """Stop the camera."""
        self._stopped.set()
        self._thread.join()

    @staticmethod
    def _record(node: Node, kind: type, topic: str) -> dict[int, tuple[int, int]]:
        heard: dict[int, tuple[int, int]] = {}

        def note(message: Any) -> None:
            heard[to_nanoseconds(message.header.stamp)] = (time.time_ns(), len(message.actors))

        node.create_subscription(kind, topic, note, 100)
        return heard

    def _film(self) -> None:
        while not self._stopped.is_set():
            reel = self.reel
            for count in itertools.count():
                if self._stopped.wait(reel.began + count / reel.rate - time.time()):
                    return
                if self.reel is not reel:
                    break
                index = int(count * reel.filmed / reel.rate + 1e-6) % len(reel.images)
                self.sent.append(time.time_ns())
                beside = reel.beside[index] if reel.beside else {}
                for topic, message in {**beside, "image": reel.images[index]}.items():
                    message.header.stamp = to_stamp(self.sent[-1])
                    self._publishers[topic].publish(message)


@dataclass
class Rig:
    """Running nodes between a camera and a subscriber."""

    node: Node
    executor: SingleThreadedExecutor
    robot: Robot
    processes: list[psutil.Popen]
    start_up: float = 0.0

    def cut_to(
        self,
        images: Sequence[Any],
        rate: float,
        filmed: float = footage.RATE,
        beside: Sequence[Mapping[str, Any]] = (),
    ) -> float:
        """Begin an epoch by a picture of another size, play these, and return when they start."""
        self.robot.reel = Reel(self.robot.blanks, footage.RATE)
        self.spin(0.6)
        self.robot.reel = Reel(images, rate, filmed, beside, time.time() + 0.04)
        return self.robot.reel.began

    def spin(self, seconds: float) -> None:
        """Take results for a while."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.executor.spin_once(0.02)
        if any(process.poll() is not None for process in self.processes):
            raise ActionUnderstandingError("a node has exited: see its error above")

    def measure(self, seconds: float) -> dict[str, float]:
        """Return the figures for the images of the next seconds, and the memory after them."""
        robot = self.robot
        first, cpu, began = len(robot.sent), self._cpu_seconds(), time.monotonic()
        self.spin(seconds)
        sent, cpu, seconds = robot.sent[first:], self._cpu_seconds() - cpu, time.monotonic() - began
        self.spin(0.5)
        memory = [process.memory_full_info() for process in self.processes]
        answered = [stamp for stamp in sent if stamp in robot.progress and stamp in robot.intent]
        if not answered:
            raise ActionUnderstandingError("results stopped coming: see docs/troubleshooting.md")
        latencies = [(max(robot.progress[s][0], robot.intent[s][0]) - s) / 1e6 for s in answered]
        figures: dict[str, Any] = {
            "results_per_second": len(answered) / seconds,
            "lost_percent": 100 * (1 - len(answered) / len(sent)),
            "people_mean": np.mean([robot.progress[stamp][1] for stamp in answered]),
            **{f"latency_p{p}_ms": np.percentile(latencies, p) for p in (50, 95, 99)},
            "cpu_ms_per_result": 1000 * cpu / len(answered),
            "cpu_cores": cpu / seconds,
            "memory_rss_mb": sum(info.rss for info in memory) / 1e6,
            "memory_pss_mb": sum(info.pss for info in memory) / 1e6,
        }
        return {name: round(float(value), 2) for name, value in figures.items()}

    def _cpu_seconds(self) -> float:
        return float(sum(sum(process.cpu_times()[:2]) for process in self.processes))


@contextmanager
def running_rig(
    count: int, parameters: Sequence[str], jpeg: bool = False, reliable: bool = False
) -> Iterator[Rig]:
    """Start the nodes in `count` processes, and wait for their first result on a blank picture."""
    namespace = f"/benchmark_{os.getpid()}_{count}_{jpeg}"
    arguments = ["--ros-args", "-r", f"__ns:={namespace}"]
    for assignment in parameters:
        arguments += ["-p", assignment]
    with ExitStack() as resources:
        node = Node("robot", namespace=namespace)
        resources.callback(node.destroy_node)
        executor = SingleThreadedExecutor()
        resources.callback(executor.shutdown)
        executor.add_node(node)
        robot = Robot(node, jpeg, reliable)
        resources.callback(robot.stop)
        launched = time.monotonic()
        rig = Rig(node, executor, robot, resources.enter_context(running_nodes(count, arguments)))
        while not (robot.progress and robot.intent):
            rig.spin(0.02)
            rig.start_up = time.monotonic() - launched
            if rig.start_up > START_LIMIT:
                raise ActionUnderstandingError("no result arrived: see docs/troubleshooting.md")
        yield rig


def positive(text: str) -> float:
    """Parse an option's number."""
    if not 1 <= float(text) <= 8192:
        raise argparse.ArgumentTypeError(f"{text} is not from 1 to 8192")
    return float(text)


def _size(text: str) -> tuple[int, int]:
    width, height = map(positive, text.split("x"))
    return int(width), int(height)


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare what is played, and to which nodes."""
    parser.add_argument("--source", default=str(CLIP), help="a video or bag")
    parser.add_argument("--topic", help="the image topic, when the bag has several")
    parser.add_argument("--reliable", action="store_true", help="publish reliably")
    parser.add_argument("--param", action="append", default=[], metavar="NAME:=VALUE")


def add_camera_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare those, and one camera's format."""
    add_source_arguments(parser)
    parser.add_argument("--size", type=_size, default=(640, 480), metavar="WIDTHxHEIGHT")
    parser.add_argument("--rate", type=positive, default=30.0, help="images a second")
    parser.add_argument("--jpeg", action="store_true", help="publish compressed images")


def run_benchmark(
    parser: argparse.ArgumentParser, measure: Callable[[argparse.Namespace], dict[str, Any]]
) -> dict[str, Any]:
    """Read the command line, measure, and print the figures as JSON."""
    parser.add_argument("--out", type=Path, metavar="FILE.json", help="also write the figures here")
    options = parser.parse_args()
    if options.out and options.out.suffix != ".json":
        parser.error("--out must end in .json")

    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        report = {
            **{
                name: value
                for name, value in vars(options).items()
                if name not in ("out", "scenes")
            },
            "machine": platform.machine(),
            "cores": len(os.sched_getaffinity(0)),
            "load_before": round(os.getloadavg()[0], 2),
            **measure(options),
        }
    except ActionUnderstandingError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    text = json.dumps(report, indent=2)
    print(text)
    if options.out:
        with atomic_write(options.out) as partial:
            partial.write_text(text + "\n")
    return report
