"""Frames in, one observation per person out."""

from action_understanding.tubes.stage import TubeStage

__all__ = ["TubeStage"]
