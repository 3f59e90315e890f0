"""Puente Studio beside its alternatives. Run `python -m benchmarks`; docs/benchmarks.md has the method."""
