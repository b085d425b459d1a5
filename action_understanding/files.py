"""Where cached files live, and how any file is written without a half-written state."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from action_understanding.errors import OutputError


def cache_folder() -> Path:
    """Return the folder of prepared networks and cached tubes."""
    from platformdirs import user_cache_path  # The stages import without it, on a bare GPU host.

    return Path(
        os.environ.get("ACTION_UNDERSTANDING_HOME") or user_cache_path("action_understanding")
    )


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    if path.is_dir():
        raise OutputError(f"{path} is a folder: name a file to write")
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
    except OSError as error:
        raise OutputError(f"cannot write {path} ({error.strerror}): choose another path") from error
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
