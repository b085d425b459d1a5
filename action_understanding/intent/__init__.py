"""Tubes in, each person's intent out, by the Hidden Intention Discovery Network."""

from action_understanding.intent.stage import IntentStage

__all__ = ["IntentStage"]
