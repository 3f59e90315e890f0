"""The released path of these services."""

from tools.direct_calls import run_start, run_wait

__all__ = ["run_start", "run_wait"]
