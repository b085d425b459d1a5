"""Scores of intent."""
