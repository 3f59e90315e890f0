"""Agents: listing, creating, editing with the diagnosis alongside, and deleting."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from agents.checks.models import SavedTest
from agents.diagnostics import apply_fix, diagnose, suggest
from agents.limits import MAX_PROMPT_CHARS
from agents.model_access import effective_model, model_label, own_keys
from agents.models import (
    CONTACT_ACCESS_FIELDS,
    OWN_SERVER,
    SIMULATOR,
    STANDARD_FALLBACK,
    STANDARD_HANDOFF,
    Agent,
    split_model,
)
from agents.providers import PROVIDER_LABELS, SUGGESTED_MODELS
from agents.services import HANDOFF_FIELDS, agent_create, agent_delete, agent_update
from studio.operations.mail import has_mail_server
from studio.web.agents.move import channel_warnings, lost_tests_warnings
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.changes import adopt_current_version, is_stale
from studio.web.shared.forms import Form, add_service_errors, make_read_only, page_of, submitted
from studio.web.shared.rows import CODE_INPUT
from workspaces.alerts.models import open_alerts
from workspaces.contacts.fields import CHANNEL_FIELDS, contact_fields
from workspaces.members import workspaces_administered_by

_PROMPT_EXAMPLE = _(
    "Atiendes a los clientes de mi tienda. Responde con frases cortas y amables.\n\n"
    "Si preguntan por un pedido, pide su número y usa consultar_pedido."
)


class AgentForm(Form):
    version = forms.IntegerField(required=False, widget=forms.HiddenInput)
    name = forms.CharField(
        label=_("Nombre"),
        required=False,
        widget=forms.TextInput({"placeholder": _("Atención al cliente"), "autocomplete": "off"}),
    )
    prompt = forms.CharField(
        label=_("Prompt"),
        required=False,
        widget=forms.Textarea({"rows": 14, "placeholder": _PROMPT_EXAMPLE}),
        help_text=_("Quién es el agente, cómo habla y cuándo llama a cada función, escrita con su nombre exacto."),
    )
    provider = forms.ChoiceField(label=_("Proveedor"), required=False)
    model = forms.CharField(
        label=_("Modelo"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "list": "suggested-models"}),
        help_text=_("Elige uno o escribe su nombre."),
    )
    fallback_provider = forms.ChoiceField(
        label=_("Proveedor de respaldo"),
        required=False,
        choices=[("", _("Ninguno")), *((name, label) for name, label in PROVIDER_LABELS.items() if name != SIMULATOR)],
        help_text=_("Responde si el primero se cae."),
    )
    fallback_model = forms.CharField(
        label=_("Modelo de respaldo"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "list": "suggested-fallback-models"}),
    )
    handoff = forms.BooleanField(
        label=_("Cuando el cliente lo pide, o el agente no puede resolverlo"),
        required=False,
        help_text=_("El agente recibe la función transfer_to_human. En el prompt puedes decirle cuándo usarla."),
    )
    handoff_on_failure = forms.BooleanField(
        label=_("Cuando un fallo le impide responder"),
        required=False,
        help_text=_("Por ejemplo, si el proveedor de IA se cae. Solo en los canales."),
    )
    handoff_message = forms.CharField(
        label=_("Mensaje al pasar a una persona"),
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": STANDARD_HANDOFF}),
        help_text=_("Un buen lugar para tu horario de atención. Si lo dejas vacío, se usa el del ejemplo."),
    )
    fallback_message = forms.CharField(
        label=_("Mensaje si falla"),
        required=False,
        widget=forms.Textarea({"rows": 3, "placeholder": STANDARD_FALLBACK}),
        help_text=_("Lo lee el cliente de un canal cuando el agente no puede responder. Nunca ve el error."),
    )
    return_after_minutes = forms.IntegerField(
        label=_("Minutos hasta volver al agente"),
        required=False,
        widget=forms.TextInput({"inputmode": "numeric", "autocomplete": "off"}),
        help_text=_("Si nadie le responde al cliente en ese tiempo, el agente sigue. Vacío: espera a una persona."),
    )

    def __init__(self, data: QueryDict | None, agent: Agent | None) -> None:
        initial: dict[str, Any] = {}
        if agent:
            initial = {"version": agent.version, "name": agent.name, "prompt": agent.prompt}
            initial["provider"], initial["model"] = split_model(agent.model)
            initial["fallback_provider"], initial["fallback_model"] = split_model(agent.fallback_model)
            initial |= {name: getattr(agent, name) for name in HANDOFF_FIELDS}
        super().__init__(data, initial=initial)
        keys, self.has_mail_server = own_keys(), has_mail_server()
        self.own_server_model = effective_model(OWN_SERVER, keys)[1]
        automatic = _("Automático: %(model)s") % {"model": model_label(*effective_model("", keys))}
        self.fields["provider"].choices = [("", automatic), *PROVIDER_LABELS.items()]  # type: ignore[attr-defined]
        self._access = {field: getattr(agent, field, []) for field in CONTACT_ACCESS_FIELDS}
        self._contact_fields = contact_fields()
        for name, info in self._contact_fields.items():
            self._add_tick("reads_contact", name, _("Puede leer: %s") % info.label)
            if name not in CHANNEL_FIELDS:
                self._add_tick("writes_contact", name, _("Puede guardar: %s") % info.label)

    def contact_rows(self) -> list[tuple[str, forms.BoundField | None, forms.BoundField | None]]:
        return [
            (info.label, self._tick("reads_contact", name), self._tick("writes_contact", name))
            for name, info in self._contact_fields.items()
        ]

    def uses_contact_data(self) -> bool:
        return any(map(self._ticked, CONTACT_ACCESS_FIELDS))

    def uses_handoff(self) -> bool:
        return any(self[name].value() for name in HANDOFF_FIELDS)

    def values(self) -> dict[str, Any]:
        typed = self.cleaned_data
        return {
            "name": typed["name"],
            "prompt": typed["prompt"],
            "model": _named(typed["provider"], typed["model"]),
            "fallback_model": _named(typed["fallback_provider"], typed["fallback_model"]),
            **{name: typed[name] for name in HANDOFF_FIELDS},
            **{field: self._ticked(field) for field in CONTACT_ACCESS_FIELDS},
        }

    def _add_tick(self, field: str, name: str, label: str) -> None:
        widget = forms.CheckboxInput({"aria-label": label})
        ticked = name in self._access[field]
        self.fields[f"{field}-{name}"] = forms.BooleanField(label=label, required=False, initial=ticked, widget=widget)

    def _tick(self, field: str, name: str) -> forms.BoundField | None:
        return self[key] if (key := f"{field}-{name}") in self.fields else None

    def _ticked(self, field: str) -> list[str]:
        """The stored ones first, in their order, so that an untouched form changes nothing."""
        names = dict.fromkeys([*self._access[field], *self._contact_fields])
        return [name for name in names if (tick := self._tick(field, name)) is not None and tick.value()]


def _named(provider: str, model: str) -> str:
    return provider if provider in ("", SIMULATOR) else f"{provider}:{model}"


@member_view
def agent_list(request: WorkspaceRequest) -> HttpResponse:
    agents = Agent.objects.annotate(tool_count=Count("links", filter=Q(links__tool__enabled=True)))
    page, keys = page_of(request, agents.order_by("name", "created_at")), own_keys()
    items = [(agent, model_label(*effective_model(agent.model, keys))) for agent in page]
    return render(request, "agents/list.html", {"page": page, "items": items, "alerts": open_alerts()})


@admin_view
def agent_new(request: WorkspaceRequest) -> HttpResponse:
    form = AgentForm(submitted(request), None)
    if form.is_valid():
        try:
            agent = agent_create(workspace=request.workspace, values=form.values(), actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Creaste el agente. Ahora dale su primera herramienta."))
            return redirect_to(request, "agent-tools", agent.pk)
    return render(request, "agents/new.html", {"form": form, "suggested_models": SUGGESTED_MODELS})


@member_view
def agent_edit(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent, missed = Agent.objects.get(pk=agent_id), None
    form = AgentForm(submitted(request), agent)
    if not request.can_edit:
        make_read_only(form)
    if form.is_valid():
        try:
            messages.success(request, _save(request, agent, form))
        except ValidationError as error:
            add_service_errors(form, error)
            missed = adopt_current_version(form, agent) if is_stale(error) else None
        else:
            return redirect_to(request, "agent-edit", agent.pk)
    context = {
        "agent": agent,
        "tab": "edit",
        "form": form,
        "missed": missed,
        "has_tests": SavedTest.objects.filter(agent=agent).exists(),
        **_diagnosis(agent),
        "suggested_models": SUGGESTED_MODELS,
        "can_move": workspaces_administered_by(request.user).count() > 1,
    }
    return render(request, "agents/edit.html", context)


@transaction.atomic
def _save(request: WorkspaceRequest, agent: Agent, form: AgentForm) -> str:
    """A fix's button submits the form too, so that nothing typed is lost."""
    version = form.cleaned_data["version"]
    agent = agent_update(agent=agent, changes=form.values(), actor=request.actor, expected_version=version)
    if "fix" in request.POST and apply_fix(agent=agent, key=request.POST["fix"], actor=request.actor):
        return str(_("Aplicaste la corrección y guardaste el agente."))
    return str(_("Guardaste el agente."))


@admin_view
@require_POST
def live_diagnosis(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    """The diagnosis of what is typed, saving nothing."""
    agent = Agent.objects.get(pk=agent_id)
    form = AgentForm(request.POST, agent)
    if form.is_valid():
        typed = form.values()
        agent.prompt = typed["prompt"][:MAX_PROMPT_CHARS]
        agent.model, agent.fallback_model = typed["model"], typed["fallback_model"]
        agent.reads_contact, agent.writes_contact = typed["reads_contact"], typed["writes_contact"]
    return render(request, "agents/diagnosis.html", {"agent": agent, **_diagnosis(agent)})


def _diagnosis(agent: Agent) -> dict[str, Any]:
    return {"problems": diagnose(agent), "suggestions": suggest(agent)}


@admin_view
def agent_remove(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    if request.method == "POST":
        agent_delete(agent=agent, actor=request.actor)
        messages.success(request, _("Eliminaste el agente «%(name)s».") % {"name": agent.name})
        return redirect_to(request, "agent-list")
    context = {
        "title": _("¿Eliminar el agente «%(name)s»?") % {"name": agent.name},
        "message": _("Dejará de responder y no se puede deshacer. Sus herramientas y conversaciones se conservan."),
        "consequences": [*channel_warnings(agent), *lost_tests_warnings(agent)],
        "confirm_label": _("Eliminar agente"),
        "cancel_url": workspace_url(request, "agent-edit", agent.pk),
    }
    return render(request, "confirm.html", context)


urlpatterns = [
    path("agentes/", agent_list, name="agent-list"),
    path("agentes/nuevo/", agent_new, name="agent-create"),
    path("agentes/<uuid:agent_id>/", agent_edit, name="agent-edit"),
    path("agentes/<uuid:agent_id>/diagnostico/", live_diagnosis, name="agent-diagnosis"),
    path("agentes/<uuid:agent_id>/eliminar/", agent_remove, name="agent-delete"),
]
