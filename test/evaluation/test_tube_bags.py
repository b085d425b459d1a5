"""A bag of `action_tubes` alone stands in for a recording."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from action_understanding.data.extraction import Extraction, extract
from action_understanding.data.labels import read_labels
from action_understanding.errors import SourceError
from action_understanding.interfaces.bag_types import message_types, typestore
from action_understanding.interfaces.building import MessageBuilder
from action_understanding.interfaces.origin import Origin
from action_understanding.settings import TubeSettings
from action_understanding.sources import open_source

from ..intent.people import frame, person
from ..recordings import EPOCH, ROS2, camera, header, pictures, write_bag
from .scenes import write_table

pytestmark = pytest.mark.usefixtures("own_cache")


def record(path, frames, *more, storage="mcap"):
    """Write the one topic, as `ros2 bag record` would, ten messages a second."""
    rows = []
    for index, tubes in enumerate(frames):
        origin = Origin(header(tubes.stamp), header(tubes.stamp).stamp, tubes.epoch)
        message = MessageBuilder(message_types()).tubes_message(tubes, origin)
        rows.append(("/robot/action_tubes", EPOCH + index / 10, message))
    return write_bag(path, [*rows, *more], storage, types=typestore())


def test_repeats_and_damage_are_dropped_and_a_restart_or_a_jump_back_starts_an_epoch(tmp_path):
    spoilt = frame(EPOCH + 0.15, person(0, 4), person(1, 4), epoch=90)
    times = [(0, 90), (0.1, 90), (0.1, 90), (0.2, 55), (0.05, 55)]
    frames = [frame(EPOCH + time, person(0, 4), epoch=epoch) for time, epoch in times]
    bag = record(tmp_path / "bag", [*frames[:3], spoilt, *frames[3:]])
    tubes = extract(Extraction(bag, TubeSettings()))
    assert [each.epoch for each in tubes] == [0, 0, 1, 2]
    assert [each.stamp for each in tubes] == pytest.approx([0, 0.1, 0.2, 0.2], abs=2e-3)


def test_training_s_mirror_image_is_the_person_on_the_other_side(tmp_path):
    bag = record(tmp_path / "bag", [frame(EPOCH, person(1, 4, turn=30))])
    [[mirrored]] = (t.actors for t in extract(Extraction(bag, TubeSettings(), mirrored=True)))
    expected = person(-1, 4, turn=-30)
    np.testing.assert_allclose(mirrored.box, expected.box, atol=1e-3)
    np.testing.assert_allclose(mirrored.keypoints, expected.keypoints, atol=1e-3)


def test_a_feature_that_was_not_recorded_is_named(tmp_path):
    described = replace(person(0, 4), features={"appearance": np.ones(4)})
    bag = record(tmp_path / "bag", [frame(EPOCH, described), frame(EPOCH + 0.1, person(0, 4))])
    assert len(extract(Extraction(bag, TubeSettings()))) == 2
    with pytest.raises(SourceError, match="lack appearance"):
        extract(Extraction(bag, TubeSettings(features=("appearance",))))


def test_a_bag_from_humble_needs_no_embedded_definitions(tmp_path):
    bag = record(tmp_path / "bag", [frame(EPOCH, person(0, 4))], storage="sqlite3")
    with closing(sqlite3.connect(bag / "bag.db3")) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert len(extract(Extraction(bag, TubeSettings()))[0].actors) == 1


def test_pictures_come_first_unless_the_tubes_are_named(tmp_path):
    bag = record(tmp_path / "bag", [frame(EPOCH)], *camera(pictures(1)))
    for topic, tubes in ((None, False), ("robot/action_tubes", True)):
        with open_source(bag, topic, or_tubes=True) as source:
            assert (source.recorded_tubes() is not None) == tubes


def test_events_from_a_topic_count_from_the_first_tubes(tmp_path):
    press = "/button", EPOCH + 0.4, ROS2.types["std_msgs/msg/Bool"](True)
    record(tmp_path / "bag", [frame(EPOCH + index / 10) for index in range(10)], press)
    [label] = read_labels(write_table(tmp_path, "bag,handshake,0.1,0.9,/button"))
    assert label.events == {"contact": pytest.approx(0.4)}
