"""The checklist of a copy, where its secrets are typed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from agents.copies.checklist import TYPED_KINDS, Kind, Missing, agent_close_checklist, agent_supply, missing_from
from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view, redirect_to, workspace_url
from studio.web.shared.forms import Form, add_service_errors, submitted
from studio.web.shared.rows import CODE_INPUT
from studio.web.tools.credential_form import CredentialForm, initial_of
from tools.credentials.services import credential_create
from tools.importers.drafts import UniqueNames
from tools.models import Credential, CredentialKind, Tool
from tools.services import credential_outline
from tools.templating.placeholders import uses_secret
from workspaces.scoping import writing_in


@dataclass(frozen=True)
class Question:
    field: forms.BoundField
    answers_for: list[Missing]


class SupplyForm(Form):
    """A field for each secret. Tools that shared a credential are asked for it once."""

    def __init__(self, data: QueryDict | None, missing: list[Missing]) -> None:
        super().__init__(data)
        saved = list(Credential.objects.order_by("name"))
        self._groups = {group[0].key: group for group in _grouped(missing)}
        for key, group in self._groups.items():
            is_credential = group[0].kind is Kind.CREDENTIAL
            self.fields[key] = _credential_field(group, saved) if is_credential else _secret_field(group[0])

    def credentials(self) -> list[Question]:
        return [each for each in self._questions() if each.answers_for[0].kind is Kind.CREDENTIAL]

    def secrets_by_row(self) -> list[tuple[Missing, list[forms.BoundField]]]:
        rows: dict[Any, tuple[Missing, list[forms.BoundField]]] = {}
        for question in self._questions():
            if (missing := question.answers_for[0]).kind is not Kind.CREDENTIAL:
                rows.setdefault(missing.row, (missing, []))[1].append(question.field)
        return list(rows.values())

    def has_inputs(self) -> bool:
        return any(not field.is_hidden for field in self)

    def values(self) -> dict[str, str]:
        return {each.key: value for key, value in self.cleaned_data.items() if value for each in self._groups[key]}

    def show_refusals(self, error: ValidationError) -> None:
        add_service_errors(self, error, {each.key: key for key, group in self._groups.items() for each in group})

    def _questions(self) -> Iterator[Question]:
        return (Question(self[key], group) for key, group in self._groups.items())


def _grouped(missing: list[Missing]) -> list[list[Missing]]:
    groups = defaultdict(list)
    for each in missing:
        if each.kind in TYPED_KINDS:
            groups[(each.name, each.host) if each.kind is Kind.CREDENTIAL and each.name else each.key].append(each)
    return list(groups.values())


def _secret_field(missing: Missing) -> forms.CharField:
    label = _("Header %(name)s") % {"name": missing.name} if missing.kind is Kind.HEADER else capfirst(missing.name)
    is_authorization = missing.kind is Kind.HEADER and missing.name.lower() == "authorization"
    return forms.CharField(
        label=label,
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "data-secret": True}),
        help_text=_("El valor completo, con «Bearer» o «Basic» delante si tu API lo pide.") if is_authorization else "",
    )


def _credential_field(group: list[Missing], saved: list[Credential]) -> forms.CharField:
    first = group[0]
    choices = [
        (str(credential.pk), credential.name)
        for credential in saved
        if first.host in credential.hosts
        and (credential.kind == CredentialKind.PLACEHOLDER) == uses_secret(first.row.settings)
    ]
    widget = forms.Select(choices=[("", _("Elige una")), *choices]) if choices else forms.HiddenInput()
    return forms.CharField(label=_("Usar una que ya tienes"), required=False, widget=widget)


@never_cache
@sensitive_post_parameters()
@admin_view
def checklist(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    missing = missing_from(agent)
    form = SupplyForm(submitted(request), missing)
    if form.is_valid():
        try:
            count = agent_supply(agent=agent, values=form.values(), actor=request.actor)
        except ValidationError as error:
            form.show_refusals(error)
        else:
            _report(request, form, count)
            return redirect_to(request, "agent-checklist", agent.pk)
    steps = [each for each in missing if each.kind not in TYPED_KINDS]
    return render(request, "agents/checklist.html", {"agent": agent, "form": form, "missing": missing, "steps": steps})


def _report(request: WorkspaceRequest, form: SupplyForm, count: int) -> None:
    known = {*form.fields, "csrfmiddlewaretoken", "form_ticket"}
    is_outdated = any(value for name, value in request.POST.items() if name not in known)
    if count:
        message = ngettext("Completaste %(count)s dato.", "Completaste %(count)s datos.", count)
        messages.success(request, message % {"count": count})
    if is_outdated:
        message = _("Algo de lo que escribiste no se guardó, porque la lista cambió mientras tanto. Así está ahora.")
        messages.warning(request, message)
    elif not count:
        messages.info(request, _("No escribiste nada, así que todo sigue igual."))


@never_cache
@sensitive_post_parameters()
@admin_view
def new_credential(request: WorkspaceRequest, agent_id: UUID, tool_id: UUID) -> HttpResponse:
    """The usual form, filled in as far as the copy knows. Every tool that waits for that credential gets it."""
    agent, tool = Agent.objects.get(pk=agent_id), Tool.objects.get(pk=tool_id)
    groups = (group for group in _grouped(missing_from(agent)) if group[0].kind is Kind.CREDENTIAL)
    waiting = next((group for group in groups if any(each.tool == tool for each in group)), None)
    if waiting is None:
        messages.info(request, _("Esa herramienta ya no espera una credencial."))
        return redirect_to(request, "agent-checklist", agent.pk)
    form = CredentialForm(submitted(request), None)
    form.initial = initial_of(_outlined(waiting[0]))
    if form.is_valid():
        try:
            with writing_in(request.workspace.pk):
                saved = credential_create(
                    workspace=request.workspace, values=form.service_values(), actor=request.actor
                )
                agent_supply(agent=agent, values={each.key: str(saved.pk) for each in waiting}, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error, form.kind_fields)
        else:
            messages.success(request, _("Guardaste la credencial «%(name)s».") % {"name": saved})
            return redirect_to(request, "agent-checklist", agent.pk)
    context = {"form": form, "back_url": workspace_url(request, "agent-checklist", agent.pk)}
    return render(request, "credentials/form.html", context)


def _outlined(missing: Missing) -> Credential:
    kind = CredentialKind.PLACEHOLDER if uses_secret(missing.row.settings) else CredentialKind.BEARER
    credential = Credential(**{"kind": kind, **(credential_outline(missing.row) or {})}, hosts=[missing.host])
    credential.name = UniqueNames(Credential.objects.values_list("name", flat=True)).claim(credential.name)
    return credential


@admin_view
@require_POST
def close(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent_close_checklist(agent=Agent.objects.get(pk=agent_id), actor=request.actor)
    return redirect_to(request, "agent-edit", agent_id)


urlpatterns = [
    path("agentes/<uuid:agent_id>/completar/", checklist, name="agent-checklist"),
    path("agentes/<uuid:agent_id>/completar/cerrar/", close, name="agent-checklist-close"),
    path("agentes/<uuid:agent_id>/completar/<uuid:tool_id>/credencial/", new_credential, name="agent-credential"),
]
