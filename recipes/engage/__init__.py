"""The `engage` intent model."""
