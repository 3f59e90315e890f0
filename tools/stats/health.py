"""How a tool's latest calls went."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from tools.models import Outcome, Source, Tool, ToolCall
from tools.models.call import UNCOUNTED_OUTCOMES

HEALTH_CALLS = 20
HEALTH_WINDOW = timedelta(days=7)
MIN_FAILURES = 3
SUCCESSES_TO_RECOVER = 3
# SQLite joins at most 500 selects in one query.
_TOOLS_PER_QUERY = 400

# Its id, outcome and status.
_Call = tuple[UUID, str, int | None]


@dataclass(frozen=True)
class Health:
    calls: int
    failures: int
    last_failure_id: UUID | None
    successes_since_failure: int

    @property
    def mostly_fails(self) -> bool:
        recovered = self.successes_since_failure >= SUCCESSES_TO_RECOVER
        return self.failures >= MIN_FAILURES and 2 * self.failures > self.calls and not recovered


def health_by_tool(tool_ids: Iterable[UUID]) -> dict[UUID, Health]:
    """Needs the workspace's scope. A tool with no recent call is left out."""
    wanted = list(set(tool_ids))
    recent = (
        ToolCall.objects.filter(created_at__gte=timezone.now() - HEALTH_WINDOW)
        .exclude(source=Source.TEST)
        .exclude(outcome__in=UNCOUNTED_OUTCOMES)
        .order_by("-created_at")
    )
    # SQLite allows a limit in a subquery but not in a union's own parts. The subquery holds the scope.
    rows = ToolCall._base_manager.values_list("created_at", "tool_id", "pk", "outcome", "status_code")
    calls: dict[UUID | None, list[_Call]] = defaultdict(list)
    for start in range(0, len(wanted), _TOOLS_PER_QUERY):
        first, *others = (
            rows.filter(pk__in=recent.filter(tool_id=tool_id).values("pk")[:HEALTH_CALLS])
            for tool_id in wanted[start : start + _TOOLS_PER_QUERY]
        )
        for _created_at, tool_id, call_id, outcome, status in sorted(first.union(*others, all=True), reverse=True):
            calls[tool_id].append((call_id, outcome, status))
    found = {tool_id: calls[tool_id] for tool_id in wanted if tool_id in calls}
    expected = _expected_statuses(found)
    return {tool_id: _health(made, expected.get(tool_id, [])) for tool_id, made in found.items()}


def counts_as_failure(outcome: str, status: int | None, expected_statuses: Collection[int]) -> bool:
    """For an ended call. A record that is someone else's counts as the 404 that the model was told of."""
    if outcome == Outcome.NOT_OWNER:
        return 404 not in expected_statuses
    return outcome != Outcome.SUCCESS and not (outcome == Outcome.HTTP_ERROR and status in expected_statuses)


def _expected_statuses(calls: Mapping[UUID, Sequence[_Call]]) -> dict[UUID, list[int]]:
    """As the tools are now, so that naming a status clears its warning at once."""
    failing = [tool_id for tool_id, made in calls.items() if any(counts_as_failure(*call[1:], ()) for call in made)]
    tools = Tool.objects.filter(pk__in=failing).values_list("pk", "settings")
    return {pk: settings.get("expectedStatuses", []) for pk, settings in tools}


def _health(newest_first: Sequence[_Call], expected_statuses: Collection[int]) -> Health:
    failed = [
        (index, pk)
        for index, (pk, outcome, status) in enumerate(newest_first)
        if counts_as_failure(outcome, status, expected_statuses)
    ]
    successes_since, last_failure_id = failed[0] if failed else (len(newest_first), None)
    return Health(len(newest_first), len(failed), last_failure_id, successes_since)
