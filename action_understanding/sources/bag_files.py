"""Which files make up a bag. `metadata.yaml` is not read: a crash leaves none."""

from __future__ import annotations

import re
from pathlib import Path

from action_understanding.errors import SourceError

_STORAGE = re.compile(
    r"(?P<bag>[^.].*?)(?P<date>_?\d{4}(?:-\d\d){5})?(?:_(?P<part>\d+))?"
    r"(?P<suffix>\.mcap|\.db3|\.bag)(?:\.zstd|\.active)?",
    re.IGNORECASE,
)


def is_bag(path: Path) -> bool:
    """Whether a path is to be read as a bag, rather than as a video."""
    return path.is_dir() or path.name == "metadata.yaml" or bool(_STORAGE.fullmatch(path.name))


def storage_suffix(path: Path) -> str:
    """Return `.mcap`, `.db3` or `.bag`, whatever follows it in the file's name."""
    match = _STORAGE.fullmatch(path.name)
    return match["suffix"].lower() if match else ""


def bag_files(path: Path) -> tuple[Path, ...]:
    """Return a bag's storage files, in the order recorded."""
    if storage_suffix(path) and not path.is_dir():
        return (path,)
    folder = path if path.is_dir() else path.parent
    parts: dict[tuple[str, str, int, str], Path] = {}
    # Of a file and its compressed copy, the plain one sorts first. It is also the whole one.
    for file in sorted(folder.glob("*")):
        if file.is_file() and (match := _STORAGE.fullmatch(file.name)):
            key = (match["bag"], match["suffix"], int(match["part"] or -1), match["date"] or "")
            parts.setdefault(key, file)
    if not parts:
        raise SourceError(f"{folder} holds no .mcap, .db3 or .bag file: give a bag or a video")
    if len({key[:2] for key in parts}) > 1 or len({key[2] for key in parts}) < len(parts):
        names = ", ".join(file.name for file in list(parts.values())[:4])
        raise SourceError(f"{folder} holds several bags ({names}): give one of them")
    return tuple(parts[key] for key in sorted(parts))
