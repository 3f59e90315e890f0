"""Cost and results."""
