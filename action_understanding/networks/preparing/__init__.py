"""What `setup` does."""
