"""Scripts that make the embedded clips, the shipped models and the figures."""
