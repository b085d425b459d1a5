from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from action_understanding.errors import SourceError
from action_understanding.sources import open_source

from ..recordings import cut, pictures, write_video

H264 = {"codec": "libx264", "pixels": "yuv420p"}


def read(path):
    with open_source(path) as source:
        return list(source)


def fades(count):
    return [np.full((48, 64, 3), 5 * index, np.uint8) for index in range(count)]


def test_a_lossless_video_gives_back_its_pictures(tmp_path):
    images = pictures(5, 33, 17)
    path = write_video(tmp_path / "a: 100%.mkv", images)
    with open_source(path) as source:
        assert (source.frame_count, source.files) == (5, (path,))
        for _ in range(2):
            assert np.array_equal([frame.image for frame in source], images)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_a_variable_frame_rate_keeps_its_times_counted_from_the_first(tmp_path, name):
    path = write_video(tmp_path / name, fades(5), [2.0, 2.04, 2.2, 2.24, 3.0], **H264)
    assert [frame.stamp for frame in read(path)] == pytest.approx([0, 0.04, 0.2, 0.24, 1.0])


@pytest.mark.parametrize("name", ["clip.avi", "clip.h264"])
def test_a_video_without_presentation_times_is_evenly_spaced(tmp_path, name):
    frames = read(write_video(tmp_path / name, fades(20), **H264))
    assert [frame.stamp for frame in frames] == pytest.approx(np.arange(20) / 25)


def test_a_tag_that_is_not_utf_8_is_no_obstacle(tmp_path):
    path = write_video(tmp_path / "clip.mkv", fades(3))
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert len(read(path)) == 3


def test_joined_recordings_keep_time_moving_forward(tmp_path):
    path = write_video(tmp_path / "clip.ts", fades(40), **H264)
    path.write_bytes(path.read_bytes() * 2)
    assert [frame.stamp for frame in read(path)] == pytest.approx(np.arange(80) / 25)


@pytest.mark.parametrize("anticlockwise", [90, 180, -90])
def test_a_phone_s_video_is_turned_upright(tmp_path, anticlockwise):
    images = pictures(2)
    path = write_video(
        tmp_path / "phone.mov", images, codec="png", pixels="rgb24", rotation=anticlockwise
    )
    assert np.array_equal(read(path)[0].image, np.rot90(images[0], anticlockwise // 90))


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", {}), ("a.mp4", H264 | {"movflags": "faststart"})]
)
def test_a_cut_video_gives_its_beginning_and_says_how_much(tmp_path, caplog, name, options):
    path = write_video(tmp_path / name, pictures(100), **options)
    cut(path, 0.5)
    frames = read(path)
    assert 40 <= len(frames) <= 55
    assert f"ends early: read {len(frames)} frames" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"), [("a.mp4", b""), ("a.mp4", b"words"), ("a.txt", b"words\n" * 999)]
)
def test_a_file_that_is_no_video_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=r"give a .*video file or a bag"):
        read(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.wav"), "w") as container:
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        sound.rate = 8000
        container.mux(container.add_stream("pcm_s16le", rate=8000).encode(sound))
    with pytest.raises(SourceError, match="holds no pictures"):
        open_source(tmp_path / "a.wav")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SourceError, match=r"gone\.mp4 does not exist"):
        open_source(tmp_path / "gone.mp4")


def test_a_url_is_refused(tmp_path):
    with pytest.raises(SourceError, match="is a URL"):
        open_source(write_video(tmp_path / "a.mkv", pictures(1)).as_uri())


class Camera:
    """Stands in for the hardware: gives the listed pictures, then fails."""

    def __init__(self, images):
        self.images, self.open = iter(images), bool(images)

    def isOpened(self):  # noqa: N802
        return self.open

    def set(self, *_):
        return True

    def read(self):
        image = next(self.images, None)
        return image is not None, image

    def release(self):
        self.open = False


def test_a_webcam_outlives_a_bad_frame_and_is_released(monkeypatch):
    one, two = pictures(2)
    camera = Camera([one, None, two])
    monkeypatch.setattr(cv2, "VideoCapture", {0: camera}.get)
    with open_source("0") as source:
        frames = list(source)
    assert (source.files, source.frame_count, camera.open) == ((), None, False)
    assert np.array_equal([frame.image for frame in frames], [one, two])
    assert frames[0].stamp == 0 < frames[1].stamp


def test_a_missing_webcam_is_named(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: Camera([]))
    with pytest.raises(SourceError, match="cannot open webcam 3"):
        open_source("3")


def test_pixels_that_are_wider_than_tall_are_made_square(tmp_path):
    with av.open(str(tmp_path / "wide.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=25)
        codec = stream.codec_context
        codec.width, codec.height, codec.sample_aspect_ratio = 32, 48, Fraction(2)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(pictures(1, 32)[0], format="bgr24")))
        container.mux(stream.encode())
    with open_source(tmp_path / "wide.mp4") as source:
        assert [frame.image.shape for frame in source] == [(48, 64, 3)]
