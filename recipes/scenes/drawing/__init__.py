"""Cameras, rooms and pixels."""
