"""The call log, and one call's page."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from agents.conversations.models import Conversation
from agents.conversations.transcripts import confirmations_of
from agents.models import Agent
from studio.web.calls.filters import CallFilter
from studio.web.calls.plots import duration_text
from studio.web.shared.access import WorkspaceRequest, member_view
from tools.causes import likely_cause
from tools.models import Outcome, Tool, ToolCall

_LISTED = (
    "created_at",
    "function_name",
    "outcome",
    "status_code",
    "duration_ms",
    "source",
    "agent_id",
    "contact_id",
    "confirmation_id",
)


@member_view
def call_list(request: WorkspaceRequest) -> HttpResponse:
    form = CallFilter(request.GET)
    page = (
        form.page(ToolCall.objects.only(*_LISTED, "dropped_arguments").prefetch_related("contact"))
        if form.is_valid()
        else None
    )
    agents = dict(Agent.objects.values_list("pk", "name"))
    calls = page.rows if page else []
    confirmations = confirmations_of(calls)
    context = {
        "form": form,
        "page": page,
        "rows": [
            (call, agents.get(call.agent_id), duration_text(call.duration_ms), confirmations.get(call.confirmation_id))
            for call in calls
        ],
        "functions": Tool.objects.order_by("function_name").values_list("function_name", flat=True),
    }
    return render(request, "log/list.html", context)


@member_view
def call_detail(request: WorkspaceRequest, call_id: UUID) -> HttpResponse:
    call = ToolCall.objects.select_related("contact").get(pk=call_id)
    context = {
        "call": call,
        "confirmation": confirmations_of([call]).get(call.confirmation_id),
        "confirmed_calls": _confirmed_calls(call),
        "cause": likely_cause(call),
        "tool": Tool.objects.filter(pk__in=[call.tool_id]).first(),
        "agent": Agent.objects.filter(pk__in=[call.agent_id]).first(),
        "has_conversation": Conversation.objects.filter(pk__in=[call.conversation_id]).exists(),
    }
    return render(request, "log/detail.html", context)


def _confirmed_calls(call: ToolCall) -> list[ToolCall]:
    """For a question, the calls that its yes sent."""
    if call.outcome != Outcome.ASKED:
        return []
    calls = ToolCall.objects.filter(conversation_id=call.conversation_id, confirmation_id=call.confirmation_id)
    return list(calls.exclude(outcome=Outcome.ASKED).only(*_LISTED).order_by("created_at"))


urlpatterns = [
    path("llamadas/registro/", call_list, name="call-list"),
    path("llamadas/registro/<uuid:call_id>/", call_detail, name="call-detail"),
]
