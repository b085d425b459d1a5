import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from action_understanding.data.labels import read_labels
from action_understanding.errors import LabelError

from ...recordings import EPOCH, camera, cut, header, pictures, write_bag

TYPES = get_typestore(Stores.ROS2_HUMBLE)
TYPES.register(get_types_from_msg("float32 width\nbool[] pads", "lab/msg/Gripper"))


def make(kind, *values):
    return TYPES.types[kind.replace("/", "/msg/")](*values)


def wrench(time, y, z):
    force, torque = (make("geometry_msgs/Vector3", 0.0, *yz) for yz in ((y, z), (0.0, 0.0)))
    return make(
        "geometry_msgs/WrenchStamped", header(time), make("geometry_msgs/Wrench", force, torque)
    )


def signals():
    """Topics on the recorder's clock. The force is received 0.1 s after it was measured."""
    button = {0.2: True, 1.2: True, 1.5: False, 2.0: True, 2.1: True, 2.5: False, 4.5: True}
    force = {0.5: (0, 0), 1.5: (0, 4), 1.8: (4, -4), 2.2: (0, -9), 2.6: (0, 1)}
    grip = {0.5: (0.08, False), 1.7: (0.02, False), 2.3: (0.02, True)}
    rows = [("/button", t, make("std_msgs/Bool", down)) for t, down in button.items()]
    rows += [("/press", t, make("std_msgs/Bool", True)) for t in (0.3, 1.4, 1.6)]
    rows += [("/mark", t, make("std_msgs/Empty")) for t in (0.4, 1.3, 2.9)]
    rows += [("/wrist/force", t + 0.1, wrench(EPOCH + t, *yz)) for t, yz in force.items()]
    rows += [
        ("/gripper", t, make("lab/Gripper", w, np.array([False, p]))) for t, (w, p) in grip.items()
    ]
    return [(topic, EPOCH + time, message) for topic, time, message in rows]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triggers")
    return write_bag(folder / "run", camera(pictures(3)) + signals(), types=TYPES)


def contact(bag, cell, span="1,3", topic=None):
    table = bag.parent / "labels.csv"
    table.write_text(f"source,action,start,end,contact\n{bag.name},give,{span},{cell}\n")
    return read_labels(table, topic)[0].events["contact"]


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("/button", 2.0),
        ("/button<1", 1.5),
        ("/press", 1.4),
        ("/mark", 1.3),
        ("/wrist/force>5", 1.8),
        ("/wrist/force >= 4", 1.5),
        ("/wrist/force<2", 2.6),
        ("/wrist/force.wrench.force.z<-5", 2.2),
        ("/gripper.width<0.03", 1.7),
        ("/gripper.pads[1]", 2.3),
    ],
)
def test_an_event_is_when_its_condition_first_turns_true_within_the_action(bag, cell, time):
    assert contact(bag, cell) == pytest.approx(time, abs=1e-5)


@pytest.mark.parametrize(
    ("cell", "span", "words"),
    [
        ("/button", "3,4", r"does not turn true within the action, 3 to 4 s \(it does at 4.50 s"),
        ("/wrist/force>50", "1,3", "never does"),
        ("/wrist/force", "1,3", "add a threshold"),
        ("/buton", "1,3", "no messages on /buton: choose a topic from /button"),
        ("/gripper>1", "1,3", "is not a number: .* width, pads"),
        ("/gripper.height>1", "1,3", "choose from width, pads"),
        ("/gripper.pads[2]", "1,3", r"choose from \[0\] to \[1\]"),
    ],
)
def test_a_condition_that_gives_no_time_says_why(bag, cell, span, words):
    with pytest.raises(LabelError, match=f"row 2, column contact: .*{words}"):
        contact(bag, cell, span)


def test_a_camera_on_another_clock_is_placed_by_its_time_of_receipt(tmp_path):
    frames = [
        (name, time + 10, image) for name, time, image in camera(pictures(3), start=EPOCH - 10)
    ]
    bag = write_bag(tmp_path / "run", frames + signals(), types=TYPES)
    assert contact(bag, "/button") == pytest.approx(2.0 - 0.03, abs=1e-5)


def test_times_count_from_the_chosen_camera(tmp_path):
    frames = camera(pictures(1), "/left") + camera(pictures(1), "/right", EPOCH + 0.5)
    bag = write_bag(tmp_path / "run", frames + signals(), types=TYPES)
    assert contact(bag, "/button", topic="/right") == pytest.approx(1.5, abs=1e-5)


IDL = (
    "=" * 80
    + """
IDL: lab/msg/Gripper
module lab { module msg { struct Gripper { float width; sequence<boolean> pads; }; }; };
"""
)


def redefined(folder, encoding, definition):
    bag = write_bag(folder / "run", camera(pictures(1)) + signals(), "sqlite3", types=TYPES)
    with closing(sqlite3.connect(bag / "run.db3", isolation_level=None)) as database:
        database.execute(
            "UPDATE message_definitions SET encoding = ?, encoded_message_definition = ? "
            "WHERE topic_type = 'lab/msg/Gripper'",
            (encoding, definition),
        )
    return bag


def test_a_type_may_be_defined_in_idl(tmp_path):
    bag = redefined(tmp_path, "ros2idl", IDL)
    assert contact(bag, "/gripper.pads[1]") == pytest.approx(2.3, abs=1e-5)


@pytest.mark.parametrize("definition", ["", "lab/Missing part"])
def test_a_type_that_the_bag_does_not_define_is_named(tmp_path, definition):
    with pytest.raises(LabelError, match="does not define lab/msg/Gripper"):
        contact(redefined(tmp_path, "ros2msg", definition), "/gripper.pads[1]")


def test_a_cut_bag_keeps_its_own_types(tmp_path):
    bag = write_bag(tmp_path / "run", camera(pictures(200)) + signals(), types=TYPES)
    cut(bag / "run.mcap", 0.8)
    assert contact(bag, "/gripper.pads[1]") == pytest.approx(2.3, abs=1e-5)
