"""Results as pictures, videos, JSON lines and draft labels."""
