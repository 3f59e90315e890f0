"""Counts of calls that can be added together, with a histogram in place of their durations."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Case, Count, FloatField, Q, QuerySet, When
from django.db.models.functions import Floor, Greatest, Ln

from tools.models import Outcome, ToolCall
from tools.models.call import UNCOUNTED_OUTCOMES

# Each bucket is this much wider than the last, so its middle is within 5% of any duration in it.
_GROWTH = 1.1
_BUCKET = Case(
    When(sent=True, then=Floor(Ln(Greatest("duration_ms", 1)) / math.log(_GROWTH))), output_field=FloatField()
)


@dataclass
class Tally:
    calls: int = 0
    failures: int = 0
    # Only calls that were sent: a refusal takes no time, and says nothing of the endpoint.
    durations: dict[str, int] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        self.calls += other.calls
        self.failures += other.failures
        for bucket, count in other.durations.items():
            self.durations[bucket] = self.durations.get(bucket, 0) + count

    @property
    def failure_percent(self) -> float:
        return 100 * self.failures / self.calls if self.calls else 0

    @property
    def p50(self) -> int | None:
        return _percentile(self.durations, 50)

    @property
    def p95(self) -> int | None:
        return _percentile(self.durations, 95)


def tally_calls(calls: QuerySet[ToolCall], *by: str) -> Iterator[tuple[tuple[Any, ...], Tally]]:
    """Ended calls, counted by the database. A group of `by` values comes once for each of its buckets."""
    groups = (
        calls.exclude(outcome__in=UNCOUNTED_OUTCOMES)
        .annotate(bucket=_BUCKET)
        .values(*by, "bucket")
        .annotate(total=Count("*"), failed=Count("outcome", filter=~Q(outcome=Outcome.SUCCESS)))
        .values_list(*by, "bucket", "total", "failed")
    )
    for *key, bucket, total, failed in groups:
        yield tuple(key), Tally(total, failed, {} if bucket is None else {str(int(bucket)): total})


def _percentile(durations: Mapping[str, int], percent: int) -> int | None:
    """Nearest rank, in milliseconds."""
    remaining = math.ceil(sum(durations.values()) * percent / 100)
    for bucket in sorted(durations, key=int):
        remaining -= durations[bucket]
        if remaining <= 0:
            return round(_GROWTH ** (int(bucket) + 0.5))
    return None
