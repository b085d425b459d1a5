"""Frames from videos, bags, webcams and image messages."""

from __future__ import annotations

import os
import re
from pathlib import Path

from action_understanding.errors import SourceError
from action_understanding.sources.bag_files import is_bag
from action_understanding.sources.images import decode_image, rotate
from action_understanding.sources.source import DropLog, Source

__all__ = ["DropLog", "Source", "decode_image", "is_bag", "open_source", "rotate"]


def open_source(source: str | Path, topic: str | None = None, *, or_tubes: bool = False) -> Source:
    """Open a video, a bag or, given a string of digits, a webcam.

    `topic` picks among a bag's image topics, and means nothing to other sources. Each reader is
    imported on demand, so that a node which only decodes messages starts without them. With
    `or_tubes`, a bag may give `recorded_tubes` in place of frames.
    """
    if isinstance(source, str) and re.fullmatch(r"[0-9]{1,3}", source):
        from action_understanding.sources.webcam import WebcamSource

        return WebcamSource(int(source))
    if "://" in str(source):
        raise SourceError(f"{source} is a URL: download it, and give the local file")
    path = Path(source).expanduser()
    if not os.access(path, os.F_OK):
        raise SourceError(f"{path} does not exist: give a video, a bag, or 0 for a webcam")
    if not os.access(path, os.R_OK):
        raise SourceError(f"you may not read {path}: change its permissions")
    if is_bag(path):
        from action_understanding.sources.bag_source import IMAGES, TUBES, BagSource

        return BagSource(path, topic, (IMAGES, TUBES) if or_tubes else (IMAGES,))
    from action_understanding.sources.video import VideoSource

    return VideoSource(path)
