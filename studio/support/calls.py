"""The call log, which may hold millions of rows, and the hourly figures drawn from it."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from agents.conversations.models import Conversation
from agents.models import Agent
from studio.support.lists import as_id
from studio.support.reading import ReadOnlyAdmin, list_url
from studio.support.site import site
from tools.models import Outcome, Tool, ToolCall
from tools.models.call import UNCOUNTED_OUTCOMES
from tools.stats.models import HourlyCalls, RollupMark
from workspaces.models import Workspace

MAX_SCANNED_CALLS = 5000

_FAILURES = [outcome for outcome in Outcome if outcome not in (Outcome.SUCCESS, *UNCOUNTED_OUTCOMES)]


def latest_failures(workspace: Workspace, count: int) -> list[ToolCall]:
    """Asked outcome by outcome, the way the index is laid out, so that old or rare failures cost no more."""
    calls = ToolCall.objects.only("created_at", "function_name", "outcome", "status_code").order_by("-created_at")
    found = [call for outcome in _FAILURES for call in calls.filter(workspace=workspace, outcome=outcome)[:count]]
    return sorted(found, key=lambda call: call.created_at, reverse=True)[:count]


class OutcomeFilter(admin.SimpleListFilter):
    title = _("resultado")
    parameter_name = "outcome"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("failed", _("Cualquier fallo")), *Outcome.choices]

    def queryset(self, request: HttpRequest, queryset: QuerySet[ToolCall]) -> QuerySet[ToolCall]:
        if not self.value():
            return queryset
        return queryset.filter(
            outcome__in=_FAILURES if self.value() == "failed" else {self.value()} & {*Outcome.values}
        )


@admin.register(ToolCall, site=site)
class ToolCallAdmin(ReadOnlyAdmin):
    list_display = ("function_name", "outcome", "status_code", "duration_ms", "source")
    list_filter = (OutcomeFilter, "source")
    sortable_by = ()

    @property
    def search_help_text(self) -> str:  # type: ignore[override]
        return _(
            "Pega el id de una llamada, herramienta, agente, conversación o contacto, o el nombre exacto de una "
            "función. Con un espacio de trabajo elegido, un resultado concreto o una función se buscan en todo su "
            "registro; las demás combinaciones de filtros revisan las últimas %(limit)s llamadas."
        ) % {"limit": MAX_SCANNED_CALLS}

    def id_columns(self) -> Sequence[str]:
        return ("id", "conversation_id", "contact_id", "tool_id", "agent_id", "workspace_id")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        term = search_term.strip()
        wanted, workspace_id = as_id(term), as_id(request.GET.get("workspace"))
        function_name = "" if wanted else term
        # What an index narrows the log to, newest first.
        indexed = self.holding_id(wanted) if wanted else Q(workspace=workspace_id) if workspace_id else Q()
        rows = queryset.filter(indexed, **({"function_name": function_name} if function_name else {}))

        used = {name for name in ("workspace", "outcome", "source__exact") if request.GET.get(name)}
        used |= {"function"} if function_name else set()
        if workspace_id:
            used.remove("workspace")
            has_index = used == {"function"} or (used == {"outcome"} and request.GET["outcome"] != "failed")
            if has_index and not wanted:
                return rows, False
        if not used:
            return rows, False
        dates = ToolCall.objects.filter(indexed).order_by("-created_at").values_list("created_at", flat=True)
        oldest = list(dates[MAX_SCANNED_CALLS - 1 : MAX_SCANNED_CALLS])
        return rows.filter(created_at__gte=oldest[0]) if oldest else rows, False

    def links(self, row: ToolCall) -> list[tuple[str, str]]:
        owners = {Tool: row.tool_id, Agent: row.agent_id, Conversation: row.conversation_id}
        return [
            (str(model._meta.verbose_name).capitalize(), f"{list_url(model)}?q={pk}")
            for model, pk in owners.items()
            if pk
        ]


@admin.register(HourlyCalls, site=site)
class HourlyCallsAdmin(ReadOnlyAdmin):
    list_display = ("hour", "calls", "failures", "agent_id", "tool_id")
    list_filter = ("hour",)
    ordering = ("-hour",)


@admin.register(RollupMark, site=site)
class RollupMarkAdmin(ReadOnlyAdmin):
    list_filter = ("until",)
    ordering = ("-until",)
