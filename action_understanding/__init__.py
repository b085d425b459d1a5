"""Online, per-person action progress, event forecasts and intent from a camera."""

__version__ = "0.1.0"
