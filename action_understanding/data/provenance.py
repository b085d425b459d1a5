"""A digest of all that decides a source's tubes, other than the source itself."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import cv2

from action_understanding.networks.runtime import arithmetic_of
from action_understanding.settings import TubeSettings
from action_understanding.tubes.stage import network_names

PACKAGE = Path(__file__).parents[1]

MAKERS = (
    "body.py", "boxes.py", "lens.py", "model_file.py", "records.py", "settings.py",
    "data/extraction.py", "data/tube_file.py",
    "interfaces", "models/expression", "networks", "sources", "tubes",
)  # fmt: skip
"""The package's code and weights on the way from a source to its cached tubes."""


def provenance(settings: TubeSettings) -> str:
    """Return the digest of the code, weights, settings and arithmetic that would be used here."""
    names = [name for name in network_names(settings) if name.folder.is_dir()]
    parts = (
        digest_of(own_files()),
        (cv2.__version__, version("av")),
        digest_of(path for name in names for path in sorted(name.folder.glob("network.*"))),
        replace(settings, device="cpu", detector=""),  # What these two chose is in the others.
        arithmetic_of(tuple(names), settings.device),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def own_files() -> list[Path]:
    """Return the files of `MAKERS`."""
    paths = (path for name in MAKERS for path in (PACKAGE / name, *(PACKAGE / name).rglob("*")))
    return sorted(path for path in paths if path.is_file() and path.suffix not in (".md", ".pyc"))


def digest_of(paths: Iterable[Path]) -> str:
    """Return a digest of the files' contents. A process reads a file again only if it changed."""
    stats = ((path, path.stat()) for path in paths)
    digests = (_digest(path, stat.st_size, stat.st_ctime_ns) for path, stat in stats)
    return hashlib.sha256(b"".join(digests)).hexdigest()


@cache
def _digest(path: Path, size: int, changed: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
