"""Scores of actions, their progress and their events."""
