"""The counters and histograms, kept as whole numbers in `totals`. Every label takes its values from a fixed list."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

from agents.conversations.models import TurnStatus
from tools.models.call import PENDING_OUTCOMES, Outcome

_BOUNDS_MS = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 120_000, 300_000)


@dataclass(frozen=True)
class Outcomes:
    name: str
    description: str
    values: Sequence[str]

    def count(self, outcome: str) -> dict[str, int]:
        return {f"{self.name}:{outcome}": 1}

    def family(self, totals: Counter[str]) -> CounterMetricFamily:
        family = CounterMetricFamily(self.name, self.description, labels=["outcome"])
        # Zeros too: Prometheus sees no increase in a series that first appears at one.
        for value in self.values:
            family.add_metric([str(value)], totals[f"{self.name}:{value}"])
        return family


@dataclass(frozen=True)
class Durations:
    name: str
    description: str

    def count(self, milliseconds: int) -> dict[str, int]:
        return {f"{self.name}:{bisect_left(_BOUNDS_MS, milliseconds)}": 1, f"{self.name}:sum": milliseconds}

    def family(self, totals: Counter[str]) -> HistogramMetricFamily:
        bounds = [*(str(bound / 1000) for bound in _BOUNDS_MS), "+Inf"]
        counts = accumulate(totals[f"{self.name}:{index}"] for index in range(len(bounds)))
        buckets = list(zip(bounds, counts, strict=True))
        return HistogramMetricFamily(self.name, self.description, buckets, totals[f"{self.name}:sum"] / 1000)


TURNS = Outcomes("puente_turns", "Turns that ended.", [TurnStatus.DONE, TurnStatus.FAILED])
CALLS = Outcomes("puente_calls", "Tool calls that ended.", [each for each in Outcome if each not in PENDING_OUTCOMES])
TURN_WAITS = Durations("puente_turn_wait_seconds", "From accepting a message to starting its turn.")
TURN_DURATIONS = Durations("puente_turn_duration_seconds", "From starting a turn to its end.")
CALL_DURATIONS = Durations("puente_call_duration_seconds", "Tool calls that were sent.")

SERIES: list[Outcomes | Durations] = [TURNS, CALLS, TURN_WAITS, TURN_DURATIONS, CALL_DURATIONS]
