"""Probar: running a saved tool or an unsaved draft through the real call path."""

import json
from dataclasses import replace
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _

from agents.functions import spec_of
from agents.providers import BLANK, simulator_command
from studio.access.waiting import TooManyWaiting, place_to_wait
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.contact_picker import ContactField, picker_context
from studio.web.shared.forms import Form, add_service_errors, query_id
from studio.web.tools.response_form import ResponseForm
from tools.calls.arguments import dropped_arguments
from tools.direct_calls import run_start, run_wait
from tools.mcp.function import function_of
from tools.models import Source, Tool, ToolCall
from tools.rules.json_schema import parse_typed_json


class TrialForm(Form):
    arguments = forms.CharField(required=False, strip=False)
    contact = ContactField()

    def clean_arguments(self) -> str:
        text = self.cleaned_data["arguments"].removeprefix("\ufeff")
        if text.strip():
            parse_typed_json(text)
        if BLANK in text:
            message = _("Cambia cada %(blank)s por un valor real, o quita ese argumento si es opcional.")
            raise ValidationError(message, code="required", params={"blank": BLANK})
        return text


def example_arguments(tool: Tool, *, for_preview: bool = False) -> str:
    """A preview sends nothing, so its example has the optional arguments too, and no blanks."""
    spec = spec_of(function_of(tool))
    if for_preview:
        spec = replace(spec, parameters=spec.parameters | {"required": []})
    _name, _space, example = simulator_command(spec, made_up=for_preview).partition(" ")
    return json.dumps(json.loads(example or "{}"), indent=2, ensure_ascii=False)


def last_answered_test(request: WorkspaceRequest, tool: Tool | None) -> ToolCall | None:
    """The test whose answer the form is showing, or else the saved tool's latest. Response rules only see a 2xx."""
    tests = ToolCall.objects.filter(source=Source.TEST, status_code__range=(200, 299)).order_by("-created_at")
    try:
        if call_id := request.POST.get("last_call"):
            return tests.filter(pk=call_id).first()
    except ValidationError:
        raise Http404 from None
    return tests.filter(tool_id=tool.pk).first() if tool else None


def trial_response(request: WorkspaceRequest, tool: Tool, *, rules: ResponseForm | None = None) -> HttpResponse:
    """The fragment that answers a press of Probar. `rules` comes with a draft, and is given the answer's fields."""
    form, record = TrialForm(request.POST), None
    if form.is_valid():
        try:
            with place_to_wait(request.workspace.pk):
                values = {"source": Source.TEST, "draft": rules is not None, **form.cleaned_data}
                record = run_wait(run_start(workspace=request.workspace, tool=tool, **values))
        except ValidationError as error:
            add_service_errors(form, error)
        except TooManyWaiting:
            form.add_error("arguments", _("No se envió: hay demasiadas llamadas en espera. Prueba en un momento."))
    has_fields = bool(record and 200 <= (record.status_code or 0) < 300 and record.response_text)
    if rules is not None and has_fields:
        rules.call = record
    context = {"trial": form, "call": record, "tool": tool, "has_fields": has_fields, "rules": rules}
    return render(request, "tools/trial_result.html", context)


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
        return trial_response(request, tool)
    context = {
        "tool": tool,
        "tab": "test",
        "repeated": repeated,
        "will_drop": dropped_arguments(repeated.arguments, tool.settings) if repeated else [],
        "arguments": repeated.arguments if repeated else example_arguments(tool),
        "picker": picker_context(repeated.contact_id if repeated else None),
    }
    return render(request, "tools/test.html", context)


urlpatterns = [path("herramientas/<uuid:tool_id>/probar/", tool_test, name="tool-test")]
