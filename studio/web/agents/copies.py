"""Duplicating an agent, exporting it to a file, and importing one."""

import json
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.copies.checklist import missing_from
from agents.copies.document import parse_file
from agents.copies.exporting import agent_export
from agents.copies.importing import agent_duplicate, agent_import
from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.forms import Form, submitted
from tools.importers.limits import MAX_DOCUMENT_BYTES, MEGABYTE
from tools.rules.basics import shorten
from workspaces.members import distinct_names, workspaces_administered_by, workspaces_of
from workspaces.models import Workspace

_MAX_SHOWN_REFUSALS = 10
_ENTRIES = {"tools": _("Herramienta"), "properties": _("Propiedad"), "actions": _("Acción")}


class DuplicateForm(Form):
    target = forms.ModelChoiceField(
        Workspace.objects.none(),
        label=_("Espacio de destino"),
        empty_label=None,
        error_messages={"invalid_choice": _("Ya no administras ese espacio de trabajo.")},
    )
    only_used = forms.BooleanField(label=_("Llevar solo las propiedades y acciones que el agente usa"), required=False)


class ImportForm(Form):
    file = forms.FileField(
        label=_("Archivo del agente"),
        widget=forms.FileInput({"accept": ".json,.txt"}),
        error_messages={"empty": _("El archivo está vacío."), "required": _("Elige el archivo.")},
        help_text=_("El que descargaste en Copiar, en la página del agente. De hasta %(limit)s MB.")
        % {"limit": MAX_DOCUMENT_BYTES // MEGABYTE},
    )


@admin_view
def copy(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent, form = (
        Agent.objects.get(pk=agent_id),
        DuplicateForm(submitted(request), initial={"target": request.workspace}),
    )
    targets, names = workspaces_administered_by(request.user), distinct_names(workspaces_of(request.user))
    names[request.workspace] = _("%(name)s (este espacio)") % {"name": names[request.workspace]}
    form.fields["target"].queryset = targets  # type: ignore[attr-defined]
    form.fields["target"].label_from_instance = names.get  # type: ignore[attr-defined]
    if form.is_valid():
        try:
            made = agent_duplicate(agent=agent, actor=request.actor, **form.cleaned_data)
        except ValidationError as error:
            _show_refusals(form, error, agent_export(agent=agent, only_used=form.cleaned_data["only_used"]))
        else:
            message = _("Creaste la copia «%(name)s» en «%(workspace)s».")
            messages.success(request, message % {"name": made.name, "workspace": made.workspace})
            return _to_the_copy(made)
    return render(request, "agents/copy.html", {"agent": agent, "form": form, "has_others": len(targets) > 1})


@never_cache
@admin_view
@require_safe
def export(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    text = json.dumps(agent_export(agent=agent, only_used="solo-lo-usado" in request.GET), indent=2, ensure_ascii=False)
    saved_as = content_disposition_header(True, f"{slugify(agent.name) or 'agente'}.puente.json")
    return HttpResponse(text + "\n", content_type="application/json", headers={"Content-Disposition": saved_as})


@admin_view
def import_file(request: WorkspaceRequest) -> HttpResponse:
    form, document = ImportForm(submitted(request), request.FILES or None), None
    if form.is_valid():
        try:
            document = parse_file(form.cleaned_data["file"].read())
            agent = agent_import(workspace=request.workspace, document=document, actor=request.actor)
        except ValidationError as error:
            _show_refusals(form, error, document)
        else:
            messages.success(request, _("Importaste el agente «%(name)s».") % {"name": agent.name})
            return _to_the_copy(agent)
    return render(request, "agents/import.html", {"form": form})


def _to_the_copy(agent: Agent) -> HttpResponse:
    has_news = agent.checklist and (agent.checklist["notes"] or missing_from(agent))
    return redirect("agent-checklist" if has_news else "agent-edit", agent.workspace_id, agent.pk)


def _show_refusals(form: Form, error: ValidationError, document: Any) -> None:
    lines = [_place(path, document) + text for path, texts in error.message_dict.items() for text in texts]
    if (more := len(lines) - _MAX_SHOWN_REFUSALS) > 0:
        lines[_MAX_SHOWN_REFUSALS:] = [_("Y %(count)s más.") % {"count": more}]
    form.add_error(None, ValidationError([_("No se creó nada."), *lines]))


def _place(path: str, document: Any) -> str:
    """`tools.0.settings.method` becomes `Herramienta «Pedidos», settings.method: `."""
    if path in (NON_FIELD_ERRORS, "format", "version", "target"):
        return ""
    part, index, inside = [*path.split(".", 2), "", ""][:3]
    if part not in _ENTRIES or not index.isdecimal() or not isinstance(document.get(part), list):
        return f"{path}: "
    entry = dict(enumerate(document[part])).get(int(index))
    name = entry.get("name") or entry.get("codename") if isinstance(entry, dict) else None
    label = f"{_ENTRIES[part]} " + (f"«{shorten(name)}»" if isinstance(name, str) else str(int(index) + 1))
    return f"{label}, {inside}: " if inside else f"{label}: "


urlpatterns = [
    path("agentes/importar/", import_file, name="agent-import"),
    path("agentes/<uuid:agent_id>/copiar/", copy, name="agent-copy"),
    path("agentes/<uuid:agent_id>/exportar/", export, name="agent-export"),
]
