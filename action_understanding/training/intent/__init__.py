"""Training HIDN."""
