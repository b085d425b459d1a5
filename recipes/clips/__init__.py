"""The embedded clips, and the README's animation."""
