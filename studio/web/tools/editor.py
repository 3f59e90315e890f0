"""Creating and editing a tool."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import reswap, retarget

from agents.diagnostics.mentions import words_of
from agents.links import tool_create_linked
from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, workspace_url
from studio.web.shared.changes import adopt_current_version, change_of, is_stale
from studio.web.shared.contact_picker import picker_context
from studio.web.shared.forms import query_id, submitted
from studio.web.tools.form import ToolForm, form_actor, form_class_for, values_of, with_blank_headers
from studio.web.tools.previews import question_preview, request_preview
from studio.web.tools.trial import example_arguments, last_answered_test, trial_response
from tools.hooks import reapply_call, settings_the_form_drops
from tools.mcp.review import review_of
from tools.models import Tool
from tools.rules.parameter_schema import declared_schema
from tools.rules.written_secrets import secrets_in
from tools.securing import movable_secret, without_secrets
from tools.services import tool_draft, tool_rotate_signing_secret, tool_update
from workspaces.contacts.placeholders import placeholder, placeholder_labels
from workspaces.text import snake_case

_OWN_PLACEHOLDERS = (
    ("{{call.idempotencyKey}}", gettext_lazy("Una clave única de esta operación")),
    ("{{call.conversationId}}", gettext_lazy("El id de la conversación")),
    ("{{contact.id}}", gettext_lazy("El id del contacto")),
    ("{{call.now}}", gettext_lazy("La fecha y la hora")),
    ("{{secret}}", gettext_lazy("El secreto de la credencial")),
)


def origin_agent(request: WorkspaceRequest) -> Agent | None:
    """The agent whose page the person came from, named by `?agente=`. A form is still taken if it is gone."""
    agent_id = query_id(request, "agente")
    try:
        return Agent.objects.get(pk=agent_id) if agent_id else None
    except Agent.DoesNotExist:
        if submitted(request) is None:
            raise
    if not request.htmx:
        messages.warning(request, _("El agente desde el que llegaste ya no está aquí. Sigues en la biblioteca."))
    return None


def tools_url(request: WorkspaceRequest, agent: Agent | None) -> str:
    return workspace_url(request, "agent-tools", agent.pk) if agent else workspace_url(request, "tool-list")


def dropped_notice(tool: Tool | None) -> dict[str, Any] | None:
    """For tools/dropped.html."""
    if tool is None or not tool.dropped_settings:
        return None
    call = json.dumps(reapply_call(tool, tool.dropped_settings), indent=2)
    return {"tool": tool, "settings": _listed(tool.dropped_settings), "call": call}


def unencrypted_notice(tool: Tool | None) -> dict[str, Any] | None:
    """For tools/unencrypted.html."""
    if tool is None or not (found := secrets_in(tool.settings)):
        return None
    places = ", ".join(list(dict.fromkeys(secret.label for secret in found))[:5])
    return {"tool": tool, "places": places, "movable": movable_secret(tool)}


def render_prefilled(
    request: WorkspaceRequest,
    values: Mapping[str, Any],
    agent: Agent | None,
    notes: Sequence[str] = (),
    tool: Tool | None = None,
) -> HttpResponse:
    """The form with these values not yet saved. It posts to the usual create page, or to `tool`'s edit page."""
    lacks_credential = tool is not None and "credential" in tool.left_out
    form = form_class_for(tool)(None, values, tool.version if tool else None, lacks_credential=lacks_credential)
    unsaved = settings_the_form_drops(values.get("settings", {}))
    return _render(request, form, tool, agent, notes=notes, will_drop=_listed(unsaved))


@admin_view
def tool_new(request: WorkspaceRequest, agent_id: UUID | None = None) -> HttpResponse:
    return _edit(request, None, Agent.objects.get(pk=agent_id) if agent_id else None)


@member_view
def tool_edit(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    return _edit(request, Tool.objects.get(pk=tool_id), origin_agent(request))


@admin_view
@require_GET
def function_name_suggestion(request: WorkspaceRequest) -> HttpResponse:
    return HttpResponse(snake_case(request.GET.get("name", "")), content_type="text/plain")


@admin_view
@require_POST
def signing_secret(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    secret = tool_rotate_signing_secret(tool=Tool.objects.get(pk=tool_id), actor=request.actor)
    response = render(request, "tools/signing_secret.html", {"secret": secret})
    add_never_cache_headers(response)
    return response


def _edit(request: WorkspaceRequest, tool: Tool | None, agent: Agent | None) -> HttpResponse:
    values, left_out = {}, tool.left_out if tool else {}
    if tool:
        values = values_of(tool if request.can_edit else without_secrets(tool))
        values = with_blank_headers(values, left_out.get("headers", []))
    version, last_test = tool.version if tool else None, last_answered_test(request, tool)
    data = submitted(request)
    form = form_class_for(tool, data)(data, values, version, last_test, lacks_credential="credential" in left_out)
    action, missed = request.POST.get("action"), None
    if action == "question":
        return question_preview(request, form, tool)
    if action == "preview":
        return request_preview(request, form, tool)
    if form.is_bound:
        is_valid = form.is_valid()
        try:
            if is_valid and action not in ("try", "example"):
                return _save(request, form, tool, agent)
            # Also when the form has refusals of its own, so that the service's are shown with them.
            draft = tool_draft(
                workspace=request.workspace, values=form.values(), base=tool, actor=form_actor(request.user)
            )
        except ValidationError as error:
            form.show_refusals(error)
            missed = adopt_current_version(form, tool) if tool and is_stale(error) else None
        else:
            if is_valid and action == "try":
                return trial_response(request, draft, rules=form.response)
            if is_valid:
                return render(request, "tools/trial_arguments.html", {"arguments": example_arguments(draft)})
    response = _render(request, form, tool, agent, missed=missed)
    if request.htmx:
        # A draft that cannot be tried shows its problems beside their fields, as a save would.
        response["HX-Reselect"] = "#tool-form"
        reswap(retarget(response, "#tool-form"), "outerHTML")
    return response


def _save(request: WorkspaceRequest, form: ToolForm, tool: Tool | None, agent: Agent | None) -> HttpResponse:
    actor = form_actor(request.user)
    if tool is None:
        agent_ids = [agent.pk] if agent else []
        tool = tool_create_linked(workspace=request.workspace, values=form.values(), agent_ids=agent_ids, actor=actor)
        if agent and any(word.text == tool.function_name for word in words_of(agent.prompt)):
            message = _("Creaste «%(name)s». Ya puedes usarla en el chat de prueba.")
        else:
            message = _("Creaste «%(name)s». Nombra %(function)s en el prompt del agente para que sepa cuándo usarla.")
    else:
        tool = tool_update(tool=tool, changes=form.values(), actor=actor, expected_version=form.cleaned_data["version"])
        message = _("Guardaste «%(name)s».")
    messages.success(request, message % {"name": tool.name, "function": tool.function_name})
    return redirect(
        tools_url(request, agent) + (f"?guardada={tool.pk}" if tool.dropped_settings or movable_secret(tool) else "")
    )


def _render(
    request: WorkspaceRequest, form: ToolForm, tool: Tool | None, agent: Agent | None, **extra: Any
) -> HttpResponse:
    if tool:
        action = workspace_url(request, "tool-edit", tool.pk) + (f"?agente={agent.pk}" if agent else "")
    else:
        action = (
            workspace_url(request, "tool-create-for-agent", agent.pk)
            if agent
            else workspace_url(request, "tool-create")
        )
    context = {
        "form": form,
        "tool": tool,
        "agent": agent,
        "tab": "edit",
        "action": action,
        "back_url": tools_url(request, agent),
        "placeholders": [(placeholder(name), label) for name, label in placeholder_labels().items()],
        "own_placeholders": _OWN_PLACEHOLDERS,
        "will_drop": _listed(settings_the_form_drops(tool.settings)) if tool else "",
        "dropped": dropped_notice(tool),
        "unencrypted": unencrypted_notice(tool),
        "server": _server_card(tool) if tool and tool.is_mcp else None,
        "agent_count": tool.links.count() if tool else 0,
        "arguments": request.POST.get("arguments", example_arguments(tool) if tool else "{}"),
        "picker": picker_context(request.POST.get("contact")),
        **extra,
    }
    response = render(request, "tools/form.html", context)
    # The page may hold a token that was typed and not yet saved.
    add_never_cache_headers(response)
    return response


def _server_card(tool: Tool) -> dict[str, Any]:
    """For tools/mcp_server.html."""
    review = review_of(tool)
    own = {
        "description": (_("Descripción"), tool.description),
        "jsonSchema": (_("Parámetros"), declared_schema(tool.settings)),
    }
    changes = [change_of(*own[part], new) for part, new in review.changed.items()]
    return {"review": review, "changes": changes, "unfixed": review.unfixed_by(tool)}


def _listed(settings: Mapping[str, Any]) -> str:
    return _(" y ").join(f"{name}: {json.dumps(value)}" for name, value in settings.items())


urlpatterns = [
    path("herramientas/nueva/", tool_new, name="tool-create"),
    path("agentes/<uuid:agent_id>/herramientas/nueva/", tool_new, name="tool-create-for-agent"),
    path("herramientas/nombre-de-funcion/", function_name_suggestion, name="tool-function-name"),
    path("herramientas/<uuid:tool_id>/", tool_edit, name="tool-edit"),
    path("herramientas/<uuid:tool_id>/secreto-de-firma/", signing_secret, name="tool-signing-secret"),
]
