"""One script for each table of figures."""
