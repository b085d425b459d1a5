"""What each person is doing, how far along they are, and when its events will come."""

from action_understanding.progress.model import ProgressModel
from action_understanding.progress.stage import ProgressStage

__all__ = ["ProgressModel", "ProgressStage"]
