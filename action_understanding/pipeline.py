"""The three stages in a row, for callers that do not use ROS."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from action_understanding.intent import IntentStage
from action_understanding.progress import ProgressStage
from action_understanding.records import Frame, Result
from action_understanding.settings import IntentSettings, ProgressSettings, TubeSettings
from action_understanding.tubes import TubeStage


class Pipeline:
    """Turns frames into results. The same frames always give the same results."""

    def __init__(
        self,
        tubes: TubeSettings = TubeSettings(),
        progress: ProgressSettings = ProgressSettings(),
        intent: IntentSettings = IntentSettings(),
    ) -> None:
        self.progress = ProgressStage(progress)
        self.intent = IntentStage(intent)
        self.tubes = TubeStage(tubes.computing(self.progress.features, self.intent.features))

    def update(self, frame: Frame) -> Result | None:
        """Return the frame's result, or None for a frame that is repeated or out of order."""
        tubes = self.tubes.update(frame)
        if tubes is None:
            return None
        return Result(tubes, self.progress.update(tubes), self.intent.update(tubes))

    def run(self, frames: Iterable[Frame]) -> Iterator[Result]:
        """Yield the result of each frame."""
        return filter(None, map(self.update, frames))
