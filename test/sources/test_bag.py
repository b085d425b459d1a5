import shutil
import sqlite3
import tracemalloc
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.errors import SourceError
from action_understanding.sources import open_source

from ..recordings import EPOCH, ROS1, ROS2, camera, cut, pictures, png, raw, write_bag

IMAGES = pictures(12)
FORMS = [
    ("mcap", None),
    ("mcap", "storage"),
    ("mcap", "file"),
    ("mcap", "message"),
    ("sqlite3", None),
    ("sqlite3", "file"),
    ("sqlite3", "message"),
    ("ros1", None),
    ("ros1", "bz2"),
    ("ros1", "lz4"),
]


def record(folder, images, storage="mcap", compression=None, start=EPOCH):
    """Write a bag into a new folder, and return its storage file."""
    if storage == "ros1":
        folder.mkdir()
        rows = camera(images, start=start, types=ROS1)
        return write_bag(folder / "run.bag", rows, compression=compression, types=ROS1)
    write_bag(folder, camera(images, start=start), storage, compression)
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


def read(path, topic=None):
    with open_source(path, topic) as source:
        return list(source)


def assert_frames(frames, images):
    assert np.array_equal([frame.image for frame in frames], images)
    times = [frame.stamp - EPOCH for frame in frames]
    assert times == pytest.approx(np.arange(len(images)) / 25, abs=1e-6)


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_every_form_of_bag_gives_the_same_frames(tmp_path, caplog, storage, compression):
    file = record(tmp_path / "run 1", IMAGES, storage, compression)
    assert_frames(read(file.parent), IMAGES)
    (file.parent / "metadata.yaml").unlink(missing_ok=True)
    for path in (file, file.parent):
        with open_source(path) as source:
            assert (source.frame_count, source.files) == (12, (file,))
            assert_frames(list(source), IMAGES)
    assert not caplog.text


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_split_files_are_read_in_the_order_of_their_numbers(tmp_path, storage):
    (tmp_path / "run").mkdir()
    for index, image in enumerate(IMAGES):
        file = record(tmp_path / f"part{index}", [image], storage, start=EPOCH + index / 25)
        file.rename(tmp_path / "run" / f"run_{index}{file.suffix}")
    assert_frames(read(tmp_path / "run"), IMAGES)


def test_a_folder_of_different_bags_is_refused(tmp_path):
    for name in ("monday", "tuesday"):
        shutil.copy(record(tmp_path / name, IMAGES), tmp_path)
    with pytest.raises(SourceError, match=r"several bags \(monday.mcap, tuesday.mcap\)"):
        open_source(tmp_path)


def test_a_humble_bag_needs_no_type_definitions(tmp_path):
    file = record(tmp_path / "run", IMAGES, "sqlite3")
    with closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
    assert_frames(read(file), IMAGES)


def test_the_only_image_topic_is_picked_even_if_compressed(tmp_path):
    rows = [("/jpeg", EPOCH + i / 25, png(image, EPOCH + i / 25)) for i, image in enumerate(IMAGES)]
    rows.append(("/button", EPOCH, ROS2.types["std_msgs/msg/Bool"](True)))
    assert_frames(read(write_bag(tmp_path / "run", rows)), IMAGES)


def test_several_image_topics_are_listed_and_one_can_be_chosen(tmp_path):
    bag = write_bag(tmp_path / "run", camera(IMAGES[:3], "/left") + camera(IMAGES[3:], "/right"))
    for topic in (None, "/middle"):
        with pytest.raises(SourceError, match="/left, /right"):
            open_source(bag, topic)
    assert_frames(read(bag, "/left"), IMAGES[:3])
    assert_frames(read(bag, "right"), IMAGES[3:])


def test_a_bag_without_images_lists_what_it_has(tmp_path):
    bag = write_bag(tmp_path / "run", [("/button", 1, ROS2.types["std_msgs/msg/Bool"](True))])
    with pytest.raises(SourceError, match="only /button"):
        open_source(bag)


def test_a_stamp_of_zero_becomes_the_time_of_receipt(tmp_path):
    rows = [("/image", EPOCH + index / 25, raw(image, 0)) for index, image in enumerate(IMAGES)]
    assert_frames(read(write_bag(tmp_path / "run", rows)), IMAGES)


def test_bad_frames_are_dropped_and_counted_and_sizes_may_change(tmp_path, caplog):
    good = [*IMAGES[:2], *pictures(1, 31, 21)]
    bad = [replace(raw(IMAGES[0], EPOCH), step=0), b"\0\1\0\0 not an image"]
    rows = [
        *camera(good),
        ("/camera/image_raw", EPOCH, bad[0]),
        ("/camera/image_raw", EPOCH + 0.05, bad[1]),
    ]
    with open_source(write_bag(tmp_path / "run", rows)) as source:
        assert [frame.image.tolist() for frame in source] == [image.tolist() for image in good]
        assert source.drops.count == 2
    assert caplog.text.count("dropped a frame") == 1


def test_a_depth_topic_is_refused_at_its_first_frame(tmp_path):
    depth = raw(np.zeros((4, 4), np.uint16), EPOCH, "16UC1")
    with pytest.raises(SourceError, match=r"/depth: '16UC1' is a depth image"):
        read(write_bag(tmp_path / "run", [("/depth", EPOCH, depth)]))


def test_a_topic_of_bad_frames_is_an_error(tmp_path):
    rows = [("/image", EPOCH, replace(raw(IMAGES[0], EPOCH), step=0))]
    with pytest.raises(SourceError, match="no frame that can be read: step is 0"):
        read(write_bag(tmp_path / "run", rows))


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_a_cut_bag_gives_its_beginning_and_says_how_much(tmp_path, caplog, storage, compression):
    images = pictures(200)
    file = record(tmp_path / "run", images, storage, compression)
    cut(file, 0.7)
    frames = read(file.parent)
    # bzip2 gives nothing of a block that is cut, and one holds nearly half of this bag.
    assert (95 if compression == "bz2" else 125) <= len(frames) <= 145
    assert_frames(frames, images[: len(frames)])
    assert (
        f"recovered {len(frames)} messages, covering {(len(frames) - 1) / 25:.1f} s" in caplog.text
    )


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
@given(fraction=st.floats(0, 1))
def test_a_bag_cut_anywhere_never_gives_a_wrong_frame(tmp_path_factory, storage, fraction):
    file = record(tmp_path_factory.mktemp("cut") / "run", IMAGES, storage)
    cut(file, fraction)
    with suppress(SourceError):
        frames = read(file)
        assert_frames(frames, IMAGES[: len(frames)])


def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path, caplog):
    images = pictures(300)
    file = record(tmp_path / "run", images, "mcap", "storage")
    data = bytearray(file.read_bytes())
    second_chunk = data.index(b"\x28\xb5\x2f\xfd", 1000)
    data[second_chunk : second_chunk + 4] = bytes(4)
    file.write_bytes(data)
    frames = read(file)
    assert 180 <= len(frames) <= 190
    assert np.array_equal(frames[-1].image, images[-1])
    assert f"read {len(frames)} of 300 messages" in caplog.text


def test_frames_left_in_a_write_ahead_log_are_read_and_the_bag_is_untouched(tmp_path):
    file = record(tmp_path / "live", IMAGES, "sqlite3")
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        late = database.execute("SELECT * FROM messages WHERE id > 4").fetchall()
        database.execute("DELETE FROM messages WHERE id > 4")
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
        crashed = shutil.copytree(file.parent, tmp_path / "crashed")
    before = {path: path.read_bytes() for path in crashed.iterdir()}
    assert_frames(read(crashed), IMAGES)
    assert {path: path.read_bytes() for path in crashed.iterdir()} == before


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.db3.zstd"])
@pytest.mark.parametrize("content", [b"", b"some words" * 100])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=name):
        open_source(tmp_path / name)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_memory_does_not_grow_with_length(tmp_path, storage):
    def peak(count):
        file = record(tmp_path / f"run{count}", pictures(1, 320, 240) * count, storage)
        tracemalloc.start()
        with open_source(file) as source:
            assert sum(1 for _ in source) == count
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(20) * 1.1 > peak(200)


def test_each_frame_tells_whether_the_robots_hand_was_touched_since_the_last(tmp_path):
    flag = ROS2.types["std_msgs/msg/Bool"]
    changes = [(0.05, True), (0.12, False), (0.2, True), (0.21, False)]
    rows = [("/arm/touch", EPOCH + at, flag(value)) for at, value in changes]
    with open_source(write_bag(tmp_path / "bag", camera(pictures(7)) + rows)) as source:
        assert [frame.touch for frame in source] == [False, True, True, False, False, True, False]
