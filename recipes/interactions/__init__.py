"""The `interactions` progress model."""
