"""What the nodes publish and serve."""
