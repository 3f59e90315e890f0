"""What the tool form would ask and send, and what the model would get back. No preview sends or stores anything."""

import copy
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.providers import BLANK
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.contact_picker import ContactField
from studio.web.tools.form import ToolForm, form_actor
from studio.web.tools.response_form import ResponseForm
from studio.web.tools.trial import example_arguments, last_answered_test
from tools.bounded_json import compact
from tools.calls.arguments import parse_arguments
from tools.calls.building import Plan
from tools.calls.confirming import question_of
from tools.calls.custom_http import preview_request
from tools.calls.ownership import Owner
from tools.calls.results import CallRefused, result_of_response
from tools.masking import Masker
from tools.models import Outcome, Tool, ToolCall
from tools.outbound import Response
from tools.rules.parameter_schema import model_schema
from tools.rules.response_filter import clean_rule
from tools.services import tool_draft
from tools.templating.placeholders import names_in
from workspaces.contacts.models import Contact
from workspaces.contacts.placeholders import fill, placeholder_labels, placeholder_values
from workspaces.text import storable

# The request can be shown before the tool has been named.
_STAND_INS = {"name": "…", "function_name": "vista_previa_sin_nombre", "description": "Sin descripción."}


def request_preview(request: WorkspaceRequest, form: ToolForm, tool: Tool | None) -> HttpResponse:
    return render(request, "tools/request_preview.html", _of_draft(request, form, tool, _request))


def question_preview(request: WorkspaceRequest, form: ToolForm, tool: Tool | None) -> HttpResponse:
    return render(request, "tools/question_preview.html", _of_draft(request, form, tool, _question))


@admin_view
@require_POST
def filter_preview(request: WorkspaceRequest) -> HttpResponse:
    """The form's response rules, applied to the last test's answer."""
    try:
        tool = Tool.objects.filter(pk=tool_id).first() if (tool_id := request.POST.get("tool")) else None
    except ValidationError:
        raise Http404 from None
    rules = ResponseForm(request.POST, tool.settings if tool else {})
    rules.is_valid()
    try:
        context = _result(request, rules.settings(), last_answered_test(request, tool))
    except ValidationError as error:
        context = {"error": error.messages[0]}
    return render(request, "tools/filter_preview.html", context)


def _of_draft(
    request: WorkspaceRequest,
    form: ToolForm,
    tool: Tool | None,
    preview: Callable[[WorkspaceRequest, Tool], dict[str, Any]],
) -> dict[str, Any]:
    form.is_valid()
    try:
        draft = _draft(request, form.values(), tool)
    except ValidationError as error:
        form.show_refusals(error)
    return {"problems": form.refusals} if form.refusals else preview(request, draft)


def _draft(request: WorkspaceRequest, values: dict[str, Any], tool: Tool | None) -> Tool:
    actor = form_actor(request.user)
    try:
        return tool_draft(workspace=request.workspace, values=values, base=tool, actor=actor)
    except ValidationError as error:
        stand_ins = {name: value for name, value in _STAND_INS.items() if name in error.error_dict}
    return tool_draft(workspace=request.workspace, values=values | stand_ins, base=tool, actor=actor)


def _arguments(request: WorkspaceRequest, draft: Tool) -> dict[str, Any]:
    arguments = json.loads(example_arguments(draft, for_preview=True))
    with suppress(CallRefused):
        typed = parse_arguments(request.POST.get("arguments", ""))
        arguments |= {name: value for name, value in typed.items() if BLANK not in compact(value)}
    return arguments


def _question(request: WorkspaceRequest, draft: Tool) -> dict[str, Any]:
    if (confirm := draft.settings.get("confirm")) is None:
        return {}
    known = {name: f"[{label}]" for name, label in placeholder_labels().items()}
    known |= {name: value for name, value in placeholder_values(_chosen_contact(request)).items() if value}
    names = list(model_schema(draft.settings)["properties"])
    arguments = {name: value for name, value in _arguments(request, draft).items() if name in names}
    arguments |= {row["name"]: row["value"] for row in draft.settings.get("boundParameters", [])}
    try:
        question = question_of(draft, fill(arguments, known), known, request.workspace.zone)
    except CallRefused:
        return {"problems": [_("Los argumentos de Probar son demasiado largos para una pregunta.")]}
    return {
        "question": storable(question),
        "placeholders": ["{{arg." + name + "}}" for name in names],
        "unshown": [name for name in names if confirm and name not in names_in(confirm, "arg")],
    }


def _request(request: WorkspaceRequest, draft: Tool) -> dict[str, Any]:
    text, contact = compact(_arguments(request, draft)), _chosen_contact(request)
    with suppress(CallRefused):
        return {"text": _as_text(preview_request(draft, text, contact))}
    # An example seldom fits a pattern, and the shape of the request is worth seeing all the same.
    unchecked = copy.copy(draft)
    any_values = {"type": "object", "properties": {name: {} for name in model_schema(draft.settings)["properties"]}}
    unchecked.settings = draft.settings | {"jsonSchema": any_values}
    try:
        return {"text": _as_text(preview_request(unchecked, text)), "would_be_refused": True}
    except CallRefused as refusal:
        return {"problems": [str(refusal)]}


def _as_text(plan: Plan) -> str:
    lines = [f"{plan.method} {plan.url}", *(f"{name}: {value}" for name, value in plan.headers.items())]
    return storable("\n".join([*lines, "", plan.body] if plan.body else lines))


def _result(request: WorkspaceRequest, settings: dict[str, Any], record: ToolCall | None) -> dict[str, Any]:
    check = settings["ownerCheck"] or {}
    rules = [clean_rule(rule or "") for rule in (settings["responseFilter"], settings["errorWhen"], check.get("path"))]
    if not any(rules) or record is None:
        return {}
    response_filter, error_when, owner_path = rules
    owner, contact = None, _chosen_contact(request)
    if contact and (names := names_in(check.get("equals"), "contact")):
        values = {"id": str(contact.pk), **placeholder_values(contact)}
        owner = Owner(owner_path, names[0], values.get(names[0], ""), request.workspace.country)
    answer = Response(record.status_code or 200, {}, record.response_text.encode(), False)
    result = result_of_response(answer, Masker([]), response_filter, error_when=error_when, owner=owner)
    if result.outcome == Outcome.FILTER_ERROR:
        return {"error": _("Las reglas no se pueden aplicar a la última respuesta: el modelo recibiría un error.")}
    return {
        "filtered": storable(result.text),
        "outcome": result.outcome,
        "contact": contact,
        "needs_contact": bool(owner_path and not contact),
    }


def _chosen_contact(request: WorkspaceRequest) -> Contact | None:
    try:
        return ContactField().clean(request.POST.get("contact"))
    except ValidationError:
        return None


urlpatterns = [path("herramientas/filtro/", filter_preview, name="tool-filter-preview")]
