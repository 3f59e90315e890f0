"""Recording each request to a model, and adding up a turn's tokens."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Sum

from agents.providers import RequestReport, Usage
from agents.usage.models import ModelRequest, Payer
from workspaces.background.database import release_connection, retry_write


def request_record(*, workspace_id: UUID, report: RequestReport, **origin: Any) -> None:
    """`origin` holds any of `agent_id`, `turn_id`, `step` and `is_test`."""
    row = ModelRequest(
        workspace_id=workspace_id,
        model=report.choice.name,
        paid_by=Payer.WORKSPACE if report.choice.own_key else Payer.OPERATOR,
        duration_ms=round(report.seconds * 1000),
        error_code=report.error_code,
        audio_seconds=report.audio_seconds,
        **(asdict(report.usage) if report.usage else {}),
        **origin,
    )
    retry_write(partial(ModelRequest.objects.bulk_create, [row], ignore_conflicts=True))


@dataclass(frozen=True)
class CheckRecorder:
    """Watches a connection check, whose requests belong to no turn."""

    workspace_id: UUID

    def requested(self, report: RequestReport) -> None:
        request_record(workspace_id=self.workspace_id, report=report, is_test=True)

    def waiting(self, seconds: float) -> None:
        release_connection()


def usage_by_turn(turn_ids: Iterable[UUID]) -> dict[UUID, Usage]:
    """Failed requests count too. A turn whose provider reported no tokens is left out."""
    reported = ModelRequest.objects.filter(turn_id__in=turn_ids).exclude(input_tokens=None)
    sums = reported.values_list("turn_id").annotate(*(Sum(field.name) for field in fields(Usage)))
    return {turn_id: Usage(*map(int, tokens)) for turn_id, *tokens in sums}
