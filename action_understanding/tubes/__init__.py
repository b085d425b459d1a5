"""Frames in, one observation per person out."""
