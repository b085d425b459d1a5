"""Gives what the robot's hand feels to the offer that it answers."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from action_understanding.progress.action_tube import ActionTracker
    from action_understanding.records import Event

MOST_CHANGES = 64
"""Between two frames. A sensor may chatter for hours while no frame comes."""


class Touch:
    """One touch meets one offer, which may be recognised only after the touch began."""

    def __init__(self) -> None:
        self._touching = False
        self._changes: deque[tuple[float, bool]] = deque(maxlen=MOST_CHANGES)
        self._unclaimed: float | None = None

    def report(self, stamp: float, touching: bool) -> None:
        """Note what the sensor says. It may repeat itself."""
        if touching != self._touching:
            self._touching = touching
            self._changes.append((stamp, touching))

    def apply(self, trackers: Sequence[ActionTracker], stamp: float) -> list[Event]:
        """Return the events of the changes so far, in a frame whose nearest actor comes first."""
        events = []
        while self._changes:
            moment, touching = self._changes.popleft()
            moment = min(moment, stamp)  # No event is newer than its frame.
            self._unclaimed = moment if touching else None
            events += self._claim(trackers)
            for tracker in () if touching else trackers:
                events += tracker.let_go(moment)
        return events + self._claim(trackers)

    def _claim(self, trackers: Sequence[ActionTracker]) -> list[Event]:
        if self._unclaimed is None:
            return []
        # A hand that is seen being shaken comes before one that waits, and that before a reach.
        offers = [
            (run.passed - run.action.offer, tracker)
            for tracker in trackers
            if (run := tracker.run) and run.action.offer is not None
            if run.awaits_robot or (run.at_robot and run.passed - 1 == run.action.hold)
        ]
        if not offers:
            return []
        moment, self._unclaimed = self._unclaimed, None
        return max(offers, key=lambda offer: offer[0])[1].touch(moment)
