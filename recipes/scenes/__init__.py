"""Rendered people with exactly known actions.

Lengths are in metres, times in seconds and angles in radians. In the world z is up and the floor
is z = 0. A person's own frame has x forward and y to their left. Poses and what they are
made from may have a leading axis of frames, so that a whole clip is posed at once.
"""
