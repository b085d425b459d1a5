"""Spreads work on many sources over this machine's cores or a Dask cluster."""

from __future__ import annotations

import importlib
import multiprocessing
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    ProcessPoolExecutor,
    as_completed,
)
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Protocol

from action_understanding.errors import ActionUnderstandingError, SettingError, SourceError

MOST_WORKERS = 8
"""Each worker holds its own networks, about 0.5 GB."""

CONNECT_SECONDS = 10


class Job(Protocol):
    """Work on one source."""

    @property
    def source(self) -> Path:
        """The video or bag."""


def usable_cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """Yield the executor of the Dask scheduler at `address`, or None without an address."""
    if address is None:
        yield None
        return
    try:
        dask = importlib.import_module("distributed")
    except ImportError as error:
        raise SettingError(
            "a scheduler needs Dask: run `pip install '.[cluster]'` in the checkout"
        ) from error
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(
            f"no Dask scheduler answers at {address}: give the address that `dask scheduler` prints"
        ) from error
    with client:
        # Dask would otherwise answer from an earlier call, though the source may have changed.
        yield client.get_executor(pure=False)


def work_through[J: Job, R](
    function: Callable[[J], R], jobs: Mapping[int, J], executor: Executor | None = None
) -> Iterator[tuple[int, R | SourceError]]:
    """Yield each job's key with its result, or with why its source failed, as they finish.

    Without an executor, the jobs run on this machine's cores. A fault that is no one source's,
    such as a missing network, is raised.
    """
    if not jobs:
        return
    broken = []
    with nullcontext(executor) if executor else _local_pool(len(jobs)) as pool:
        futures = {pool.submit(function, job): key for key, job in jobs.items()}
        try:
            for future in as_completed(futures):
                if future.cancelled():
                    raise SettingError(
                        "the cluster gave up the work: check its scheduler, and run again to resume"
                    )
                key, error = futures.pop(future), future.exception()
                if error is None:
                    yield key, future.result()
                elif isinstance(error, SourceError):
                    yield key, error
                elif isinstance(error, (ActionUnderstandingError, KeyboardInterrupt)):
                    raise error
                elif isinstance(error, BrokenExecutor) and executor is None and len(jobs) > 1:
                    broken.append(key)
                else:
                    yield key, _unexpected(jobs[key].source, error)
        finally:
            for future in futures:
                future.cancel()
    # One worker's death fails every job of a local pool. Halving finds the source that caused it.
    broken.sort()
    for half in (broken[: len(broken) // 2], broken[len(broken) // 2 :]):
        yield from work_through(function, {key: jobs[key] for key in half})


def _unexpected(source: Path, error: BaseException) -> SourceError:
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return SourceError(f"{source} stopped its worker ({cause}): try it alone with `run`")


def _local_pool(jobs: int) -> Executor:
    # A forked child would inherit the runtimes' threads in a broken state.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(min(usable_cores(), jobs, MOST_WORKERS), context)
