"""Learning models from labelled recordings."""
