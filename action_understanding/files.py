"""Where cached files live, and how any file is written without a half-written state."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from action_understanding.errors import OutputError

HEAD_BYTES = 1024


def cache_folder() -> Path:
    """Return the folder of prepared networks and cached tubes."""
    from platformdirs import user_cache_path  # The stages import without it, on a bare GPU host.

    return Path(
        os.environ.get("ACTION_UNDERSTANDING_HOME") or user_cache_path("action_understanding")
    )


def check_replaceable(path: Path, kind: str, is_own: Callable[[Path], bool]) -> None:
    """Refuse to write an output over a file, unless that is empty or an earlier one of its kind."""
    try:
        foreign = path.is_file() and path.stat().st_size > 0 and not is_own(path)
    except OSError as error:
        raise OutputError(f"cannot read {path} ({error.strerror}): choose another path") from error
    if foreign:
        raise OutputError(f"{path} exists and is not {kind}: name another file, or remove it")


def opens_with(pattern: bytes) -> Callable[[Path], bool]:
    """Return a test of whether a file's first bytes match a regular expression."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(HEAD_BYTES), re.DOTALL))

    return test


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds.

    A symbolic link is followed, and an earlier file's permissions are kept.
    """
    if path.is_dir():
        raise OutputError(f"{path} is a folder: name a file to write")
    target = path.resolve() if path.is_symlink() else path
    partial = target.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(0o600 if target.exists() else 0o666)
    except OSError as error:
        raise OutputError(f"cannot write {path} ({error.strerror}): choose another path") from error
    try:
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
