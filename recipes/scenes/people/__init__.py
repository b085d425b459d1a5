"""Bodies, their clothes and how they move."""
