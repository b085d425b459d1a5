"""What the tube node subscribes to."""
