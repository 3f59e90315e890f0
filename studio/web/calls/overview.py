"""How many calls a workspace, an agent or a tool had, how many failed and how long they took."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.http import urlencode

from studio.web.calls.filters import ALL_FAILURES, OverviewFilter
from studio.web.calls.plots import bar_plot, duration_plot, duration_text
from studio.web.shared.access import WorkspaceRequest, member_view, workspace_url
from tools.models import Tool
from tools.stats.figures import calls_by_period, calls_by_tool
from tools.stats.periods import day_edges, hour_edges
from tools.stats.tally import Tally

_WINDOWS = {"24h": (hour_edges, 24, "H:i"), "7d": (day_edges, 7, "j b"), "30d": (day_edges, 30, "j b")}
# Deleted tools and unsaved drafts share one row.
_GONE = UUID(int=0)


@member_view
def call_overview(request: WorkspaceRequest) -> HttpResponse:
    form = OverviewFilter(request.GET)
    context = _figures(request, form.cleaned_data) if form.is_valid() else {}
    return render(request, "log/overview.html", {"form": form, **context})


def _figures(request: WorkspaceRequest, chosen: dict[str, Any]) -> dict[str, Any]:
    agent_id, tool_id = (chosen[name] and chosen[name].pk for name in ("agente", "herramienta"))
    window = chosen["periodo"] or "24h"
    edges_of, count, label_format = _WINDOWS[window]
    edges = edges_of(count, timezone.now(), request.workspace.zone)
    periods = calls_by_period(edges, agent_id=agent_id, tool_id=tool_id)
    total = Tally()
    for period in periods:
        total.add(period.tally)
    if not total.calls:
        return {"total": total, "window": window}

    def log_url(start: datetime, end: datetime) -> str:
        # With their offset, since a local time alone is ambiguous when clocks change.
        first, last = (_query_time(moment) for moment in (start, end - timedelta(minutes=1)))
        query = {"agente": agent_id, "herramienta": tool_id, "desde": first, "hasta": last}
        return f"{workspace_url(request, 'call-list')}?{urlencode({k: v for k, v in query.items() if v})}"

    labels = [date_format(timezone.localtime(period.start), label_format) for period in periods]
    times = {"p95": [period.tally.p95 for period in periods], "p50": [period.tally.p50 for period in periods]}
    rows: list[dict[str, Any]] = [
        {
            "label": label,
            "tally": period.tally,
            "p50": duration_text(p50),
            "p95": duration_text(p95),
            "url": log_url(period.start, period.end),
        }
        for label, period, p50, p95 in zip(labels, periods, times["p50"], times["p95"], strict=True)
    ]
    return {
        "total": total,
        "p50": duration_text(total.p50),
        "p95": duration_text(total.p95),
        "by_hour": edges_of is hour_edges,
        "log_url": log_url(edges[0], edges[-1]),
        "rows": rows[::-1],
        "busiest": max(rows, key=lambda row: row["tally"].calls),
        "worst": max(rows, key=lambda row: row["tally"].failures),
        "calls_plot": bar_plot(labels, [period.tally.calls for period in periods]),
        "failures_plot": bar_plot(labels, [period.tally.failures for period in periods]),
        "times_plot": duration_plot(labels, times),
        "tools": [] if tool_id else _tool_rows(edges, agent_id, log_url(edges[0], edges[-1])),
    }


def _query_time(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="minutes")


def _tool_rows(edges: Sequence[datetime], agent_id: UUID | None, log_url: str) -> list[dict[str, Any]]:
    names = dict(Tool.objects.values_list("pk", "name"))
    tallies: dict[UUID | None, Tally] = defaultdict(Tally)
    for pk, tally in calls_by_tool(edges, agent_id=agent_id).items():
        tallies[pk if pk is None or pk in names else _GONE].add(tally)
    worst_first = sorted(tallies.items(), key=lambda item: (-item[1].failures, -item[1].calls))
    failures_url = f"{log_url}&resultado={ALL_FAILURES}&herramienta="
    return [
        {"id": pk, "name": pk and names.get(pk), "tally": tally, "failures_url": f"{failures_url}{pk}"}
        for pk, tally in worst_first
    ]


urlpatterns = [path("llamadas/", call_overview, name="call-overview")]
