"""Video files of rendered pictures and of their depth."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import av

from action_understanding.files import atomic_write
from recipes.scenes.drawing.camera import Camera
from recipes.scenes.geometry import Array


def write_video(
    path: Path, frames: Iterable[Array], camera: Camera, rate: int, options: dict[str, str]
) -> None:
    """Encode RGB pictures as H.264 that browsers play. `options` are x264's."""
    with (
        atomic_write(path) as partial,
        av.open(str(partial), "w", options={"movflags": "faststart"}) as container,
    ):
        stream = container.add_stream("libx264", rate, options=options)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = camera.width, camera.height, "yuv420p"
        # x264's output depends on its thread count, which otherwise follows the machine.
        stream.codec_context.thread_count = 1
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


def write_depth(path: Path, frames: Sequence[Array], rate: int) -> None:
    """Encode 16-bit depth pictures without loss."""
    with atomic_write(path) as partial, av.open(str(partial), "w") as container:
        stream = container.add_stream("ffv1", rate)
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = frames[0].shape, "gray16le"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray16le")))
        container.mux(stream.encode())


def read_depth(path: Path) -> list[Array]:
    """Return a depth file's pictures, in millimetres along the optical axis."""
    with av.open(str(path)) as container:
        return [frame.to_ndarray() for frame in container.decode(video=0)]
