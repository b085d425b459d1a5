"""A thread that always works on the newest item."""

from __future__ import annotations

import threading
from collections.abc import Callable


class NewestWorker[T]:
    """Calls `work` on its own thread. An item that arrives meanwhile replaces the waiting one."""

    def __init__(self, work: Callable[[T], None], name: str) -> None:
        self._work = work
        self._waiting: T | None = None
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name=name)
        self._thread.start()

    def offer(self, item: T) -> bool:
        """Hand over an item, and return whether that pushed out another."""
        with self._changed:
            pushed_out, self._waiting = self._waiting is not None, item
            self._changed.notify()
        return pushed_out

    def close(self) -> None:
        """Finish the item in hand, and drop the waiting one."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while (item := self._next()) is not None:
            self._work(item)

    def _next(self) -> T | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._waiting is not None)
            item, self._waiting = self._waiting, None
            return None if self._closed else item
