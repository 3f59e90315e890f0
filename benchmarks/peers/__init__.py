"""What the alternatives run. These modules need the environment in `benchmarks/.venv`."""
