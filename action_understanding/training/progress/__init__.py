"""Training ProgressNet."""
