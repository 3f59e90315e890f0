"""What a month cost and what came of it, as a page and as a spreadsheet."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.formats import date_format
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.models import Agent
from agents.usage.budgets import spending
from agents.usage.models import Price
from agents.usage.months import Month
from agents.usage.report import AgentTotals, Figures, Report, agent_names, monthly_report
from studio.web.calls.plots import bar_plot
from studio.web.results.money import exact_text
from studio.web.shared.access import WorkspaceRequest, member_view
from studio.web.shared.forms import query_id
from tools.integrations.natives import native_functions
from tools.models import Tool
from workspaces.sheets.cells import as_cell
from workspaces.sheets.exporting import csv_bytes, decimal_mark_in

_MICROS = 10**6
_COUNTS = {
    "conversations": gettext_lazy("Conversaciones nuevas"),
    "resumed_conversations": gettext_lazy("Conversaciones retomadas"),
    "turns": gettext_lazy("Turnos"),
    "failed_turns": gettext_lazy("Turnos fallidos"),
    "handovers": gettext_lazy("Traspasos a una persona"),
    "calls": gettext_lazy("Llamadas"),
    "failed_calls": gettext_lazy("Llamadas fallidas"),
    "writes": gettext_lazy("Escrituras"),
    "confirmed_writes": gettext_lazy("Escrituras confirmadas"),
    "input_tokens": gettext_lazy("Tokens de entrada"),
    "cached_tokens": gettext_lazy("Tokens leídos de la caché"),
    "output_tokens": gettext_lazy("Tokens de salida"),
    "requests_without_cost": gettext_lazy("Solicitudes de costo desconocido"),
}
_MONEY = {
    "estimated_cost": gettext_lazy("Costo estimado (USD)"),
    "known_cost": gettext_lazy("Costo conocido (USD)"),
    "cache_savings": gettext_lazy("Ahorro por caché (USD)"),
}


@member_view
def results(request: WorkspaceRequest) -> HttpResponse:
    workspace, agent_id = request.workspace, query_id(request, "agente")
    report, current = monthly_report(workspace, _month(request), agent_id=agent_id), Month.current(workspace.zone)
    month, names = report.month, {function.function_name: function.name for function in native_functions()}
    names.update(Tool.objects.values_list("function_name", "name"))
    prices = {price.model: price for price in Price.objects.all()}
    context = {
        "report": report,
        "agent_name": agent_id and _agent_name(request, agent_id),
        "previous": month.plus(-1) if month > Month.of(workspace.created_at, workspace.zone) else None,
        "following": month.plus(1) if month < current else None,
        "spending": spending(workspace) if month == current and not agent_id else None,
        "writes": [(names.get(each.function_name), each) for each in report.writes_by_function],
        "models": [(each, prices.get(each.model)) for each in report.models],
        "days": [(day, totals) for day, totals in report.days.items() if totals.has_customers],
        **_plots(report),
    }
    return render(request, "results/month.html", context)


def _month(request: WorkspaceRequest) -> Month:
    try:
        return Month.parse(request.GET["mes"]) if request.GET.get("mes") else Month.current(request.workspace.zone)
    except ValidationError:
        raise Http404 from None


def _agent_name(request: WorkspaceRequest, agent_id: UUID) -> str:
    if not (name := agent_names(request.workspace, [agent_id])[agent_id][0]):
        raise Agent.DoesNotExist
    return name


def _plots(report: Report) -> dict[str, Any]:
    labels, days = [date_format(day, "j b") for day in report.days], report.days.values()
    micros = [round(day.known_cost * _MICROS) for day in days]
    return {
        "conversations_plot": bar_plot(labels, [day.active_conversations for day in days]),
        "cost_plot": any(micros) and bar_plot(labels, micros, _micros_text),
    }


def _micros_text(micros: int) -> str:
    amount = Decimal(micros) / _MICROS
    return exact_text(round(amount, 2) if amount >= 1 else amount)


@member_view
def results_csv(request: WorkspaceRequest) -> HttpResponse:
    report = monthly_report(request.workspace, _month(request), agent_id=query_id(request, "agente"))
    mark = decimal_mark_in(request.workspace)
    headers = {"Content-Disposition": str(content_disposition_header(True, f"resultados-{report.month}.csv"))}
    return HttpResponse(csv_bytes(_rows(report, mark), mark), content_type="text/csv; charset=utf-8", headers=headers)


def _rows(report: Report, decimal_mark: str) -> Iterator[list[str]]:
    """No row of totals, so that a column can be summed or several months pasted together."""
    functions = sorted({each.function_name for side in (report, report.tests) for each in side.writes_by_function})
    by_function = [f"{_COUNTS[kind]}: {name}" for name in functions for kind in ("writes", "confirmed_writes")]
    yield [_("Año"), _("Mes"), _("Agente"), _("Uso"), *map(str, [*_COUNTS.values(), *_MONEY.values()]), *by_function]
    for agent in report.agents:
        start = [str(report.month.year), str(report.month.number), as_cell(_label(agent))]
        for use, figures in _sides(agent):
            writes = {each.function_name: each[1:] for each in figures.writes_by_function}
            yield [
                *start,
                use,
                *(str(getattr(figures, name)) for name in _COUNTS),
                *(_money_cell(getattr(figures, name), decimal_mark) for name in _MONEY),
                *(str(count) for name in functions for count in writes.get(name, (0, 0))),
            ]


def _sides(agent: AgentTotals) -> Iterator[tuple[str, Figures]]:
    if agent.has_customers:
        yield _("Clientes"), agent
    if not agent.tests.is_empty:
        yield _("Pruebas"), agent.tests


def _label(agent: AgentTotals) -> str:
    if agent.agent_id is None:
        return _("Sin agente")
    return _("%(name)s (ya no está)") % {"name": agent.name} if agent.is_gone else agent.name


def _money_cell(amount: Decimal | None, decimal_mark: str) -> str:
    return _("desconocido") if amount is None else f"{amount:.6f}".replace(".", decimal_mark)


urlpatterns = [
    path("resultados/", results, name="usage"),
    path("resultados/csv/", results_csv, name="usage-csv"),
]
