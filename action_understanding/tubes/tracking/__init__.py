"""Who is who: detecting people, and following them from frame to frame."""
