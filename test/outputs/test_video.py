import av
import numpy as np
import pytest

from action_understanding.errors import OutputError
from action_understanding.outputs.video import VideoWriter
from action_understanding.records import Frame

ORANGE = (40, 120, 200)


def plain(width=64, height=48):
    return np.full((height, width, 3), ORANGE, np.uint8)


def write(path, stamps, images=None):
    with VideoWriter(path) as video:
        for stamp, image in zip(stamps, images or [plain()] * len(stamps), strict=True):
            video.write(Frame(stamp, image))
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return list(container.decode(video=0))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov"])
def test_frames_keep_their_spacing_and_two_files_are_identical(tmp_path, suffix):
    times = [0, 0.033, 0.1, 0.11, 2.5]
    paths = [tmp_path / f"{name}{suffix}" for name in "ab"]
    for path in paths:
        frames = write(path, [1_700_000_000 + time for time in times])
        assert [frame.time for frame in frames] == pytest.approx(times)
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize(
    "stamps", [[10, 10.1, 0, 0.2], [0, 0.1, 0.1, 0.3], [0, 0.1, 1e9, 1e9 + 0.2]]
)
def test_a_jump_of_the_clock_is_bridged(tmp_path, stamps):
    frames = write(tmp_path / "a.mp4", stamps)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.4])


def test_odd_and_changing_sizes_fit_the_first_frame(tmp_path):
    frames = write(tmp_path / "a.mp4", [0, 1], [plain(63, 47), plain(100, 200)])
    first, second = (frame.to_ndarray(format="bgr24").astype(int) for frame in frames)
    assert first.shape == second.shape == (48, 64, 3)
    assert np.abs(np.array([first[24, 4], second[24, 32]]) - ORANGE).max() < 8
    assert second[24, 4].max() < 8


def test_a_failure_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "a.mp4"
    with VideoWriter(path) as video:
        video.write(Frame(0, 255 - plain()))
    earlier = path.read_bytes()
    with pytest.raises(KeyError), VideoWriter(path) as video:
        video.write(Frame(0, plain()))
        raise KeyError
    with pytest.raises(OutputError, match="no frame"), VideoWriter(path):
        pass
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]


def test_another_format_is_refused(tmp_path):
    with pytest.raises(OutputError, match=r"end its name in \.mp4"):
        VideoWriter(tmp_path / "a.gif")
