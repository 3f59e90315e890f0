"""Probar: running a saved tool or an unsaved draft through the real call path."""

import json
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.functions import spec_of
from agents.providers import simulator_command
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.contact_picker import ContactField, picker_context
from studio.web.shared.forms import add_service_errors, query_id
from tools.calls.custom_http import CustomFunction
from tools.calls.results import cut
from tools.direct_calls import run_start, run_wait
from tools.models import Source, Tool, ToolCall
from tools.rules.json_schema import parse_typed_json
from tools.rules.response_filter import FilterFailed, apply_filter, clean_filter
from workspaces.text import storable


class TrialForm(forms.Form):
    arguments = forms.CharField(required=False, strip=False)
    contact = ContactField()

    def clean_arguments(self) -> str:
        text = self.cleaned_data["arguments"].removeprefix("\ufeff")
        if text.strip():
            parse_typed_json(text)
        return text


def example_arguments(tool: Tool) -> str:
    _name, _space, example = simulator_command(spec_of(CustomFunction(tool))).partition(" ")
    return json.dumps(json.loads(example or "{}"), indent=2, ensure_ascii=False)


def trial_response(request: WorkspaceRequest, tool: Tool, *, draft: bool) -> HttpResponse:
    """The fragment that answers a press of Probar."""
    form, record = TrialForm(request.POST), None
    if form.is_valid():
        try:
            started = run_start(
                workspace=request.workspace, tool=tool, source=Source.TEST, draft=draft, **form.cleaned_data
            )
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            record = run_wait(started)
    return render(request, "tools/trial_result.html", {"trial": form, "call": record})


@admin_view
def tool_test(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    tool = Tool.objects.get(pk=tool_id)
    call_id = query_id(request, "llamada")
    repeated = ToolCall.objects.get(pk=call_id) if call_id else None
    if repeated and repeated.tool_id != tool.pk:
        raise Http404
    if request.method == "POST":
        if repeated and tool.writes and "confirmed" not in request.POST:
            return render(request, "tools/trial_confirm.html", {"tool": tool, "repeated": repeated})
        return trial_response(request, tool, draft=False)
    context = {
        "tool": tool,
        "tab": "test",
        "repeated": repeated,
        "arguments": repeated.arguments if repeated else example_arguments(tool),
        "picker": picker_context(repeated.contact_id if repeated else None),
    }
    return render(request, "tools/test.html", context)


@admin_view
@require_POST
def filter_preview(request: WorkspaceRequest) -> HttpResponse:
    """What the model would get of the last test response, sending nothing."""
    tests = ToolCall.objects.filter(source=Source.TEST, status_code__range=(200, 299)).order_by("-created_at")
    try:
        if call_id := request.POST.get("last_call"):
            record = tests.filter(pk=call_id).first()
        else:
            record = tests.filter(tool_id=tool_id).first() if (tool_id := request.POST.get("tool")) else None
    except ValidationError:
        raise Http404 from None
    return render(request, "tools/filter_preview.html", _preview(request.POST.get("responseFilter", ""), record))


def _preview(typed: str, record: ToolCall | None) -> dict[str, Any]:
    try:
        if not (expression := clean_filter(typed)):
            return {}
        if record is None:
            return {"hint": _("Pulsa Probar una vez y aquí verás el filtro aplicado a esa respuesta.")}
        return {"filtered": cut(storable(apply_filter(expression, record.response_text)))}
    except ValidationError as error:
        return {"error": error.messages[0]}
    except FilterFailed:
        return {"error": _("El filtro no se puede aplicar a la última respuesta: el modelo recibiría un error.")}


urlpatterns = [
    path("herramientas/<uuid:tool_id>/probar/", tool_test, name="tool-test"),
    path("herramientas/filtro/", filter_preview, name="tool-filter-preview"),
]
