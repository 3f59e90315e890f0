"""Making tools from an MCP server: its address and credential first, and then ticking what it offers."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from agents.links import tool_create_linked, tool_link
from agents.models import Agent
from studio.access.waiting import TooManyWaiting, place_to_wait
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.forms import Form, add_service_errors, submitted
from studio.web.shared.rows import CODE_INPUT
from studio.web.tools.editor import origin_agent, tools_url
from tools.bounded_json import as_written
from tools.credentials.services import credential_create
from tools.importers import Draft
from tools.importers.drafts import UniqueNames, suggested_credential
from tools.importers.limits import MAX_TOOLS_CREATED_AT_ONCE
from tools.importers.mcp import import_offers, offers_fetch
from tools.models import Credential, CredentialKind, Tool, ToolType
from tools.rules.urls import origin_of
from workspaces.encryption import Secret, UnreadableSecret
from workspaces.scoping import writing_in

_SOURCE_SALT = "mcp-import"


class ServerForm(Form):
    url = forms.CharField(
        label=_("URL del servidor"),
        widget=forms.TextInput({**CODE_INPUT, "inputmode": "url", "placeholder": "https://api.example.com/mcp"}),
        help_text=_("HTTPS y pública. Suele terminar en /mcp."),
    )
    token = forms.CharField(
        label=_("Token de acceso, si lo pide"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text=_("Se guarda cifrado, como una credencial Bearer, cuando creas las herramientas."),
    )
    credential: "forms.ModelChoiceField[Credential]" = forms.ModelChoiceField(
        None, label=_("O elige una credencial guardada"), required=False, empty_label=_("Ninguna")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["credential"].queryset = Credential.objects.order_by("name")  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.cleaned_data.get("token") and self.cleaned_data.get("credential"):
            self.add_error("credential", _("Hay un token y también una credencial. Deja solo uno de los dos."))


@dataclass(frozen=True)
class Choice:
    """One of the server's tools. `existing` is the tool that an earlier import made of it."""

    key: str
    draft: Draft
    claims_to_only_read: bool
    function_name: str
    existing: Tool | None
    is_ticked: bool
    is_read_only: bool

    @property
    def schema(self) -> str:
        return as_written(self.draft.values["settings"]["jsonSchema"], indented=True)


class ChoicesForm(Form):
    max_ticked = MAX_TOOLS_CREATED_AT_ONCE

    def __init__(self, data: QueryDict | None, source: dict[str, Any]) -> None:
        super().__init__(data)
        self._source, result = source, import_offers(source)
        self.host, self.skipped = origin_of(source["url"]), result.skipped
        ticked, read_only = (data.getlist(name) if data else [] for name in ("tools", "read_only"))
        existing = {
            tool.settings["toolName"]: tool
            for tool in Tool.objects.filter(type=ToolType.MCP)
            if tool.settings["endpointUrl"] == source["url"] and self._signs_in_like(tool.credential)
        }
        names, self.choices = UniqueNames(Tool.objects.values_list("function_name", flat=True)), []
        for index, (offer, draft) in enumerate(zip(source["offers"], result.drafts, strict=True)):
            key, tool = str(index), existing.get(offer["name"])
            name = tool.function_name if tool else names.claim(draft.values["function_name"])
            claim = offer["claims_to_only_read"]
            self.choices.append(Choice(key, draft, claim, name, tool, key in ticked, key in read_only))

    def clean(self) -> None:
        if not (count := sum(choice.is_ticked for choice in self.choices)):
            raise ValidationError(_("Marca al menos una herramienta."))
        if count > self.max_ticked:
            raise ValidationError(_("Puedes crear hasta %(limit)s herramientas a la vez.") % {"limit": self.max_ticked})

    def save(self, request: WorkspaceRequest, agent: Agent | None) -> list[Tool]:
        """All that are ticked, or none. One that exists is only linked."""
        tools = []
        with writing_in(request.workspace.pk):
            credential_id = self._credential_id(request)
            for choice in (choice for choice in self.choices if choice.is_ticked):
                try:
                    tools.append(_tool_for(request, choice, credential_id, agent))
                except ValidationError as error:
                    raise ValidationError([f"{choice.function_name}: {each}" for each in error.messages]) from None
        return tools

    def _signs_in_like(self, credential: Credential | None) -> bool:
        """One address can serve many accounts, each with tools of the same names."""
        if not self._source["token"]:
            return (credential and str(credential.pk)) == self._source["credentialId"]
        if credential is None or credential.kind != CredentialKind.BEARER or self.host not in credential.hosts:
            return False
        return Secret.holds(credential.secret, self._source["token"].removeprefix("Bearer "))

    def _credential_id(self, request: WorkspaceRequest) -> str | None:
        if not self._source["token"]:
            return self._source["credentialId"]
        saved = list(Credential.objects.all())
        if same := next(filter(self._signs_in_like, saved), None):
            return str(same.pk)
        values = suggested_credential(self._source["url"], CredentialKind.BEARER, secret=self._source["token"])
        values["name"] = UniqueNames(row.name for row in saved).claim(values["name"])
        return str(credential_create(workspace=request.workspace, values=values, actor=request.actor).pk)


@sensitive_post_parameters()
@never_cache
@admin_view
def import_mcp(request: WorkspaceRequest) -> HttpResponse:
    agent, source = origin_agent(request), _carried_source(request)
    if source and "back" in request.POST:
        form = ServerForm(
            initial={"url": source["url"], "token": source["token"], "credential": source["credentialId"]}
        )
        return _render(request, "imports/mcp.html", agent, form=form)
    if source:
        return _choose(request, agent, source, submitted(request))
    form = ServerForm(submitted(request))
    if form.is_valid():
        try:
            with place_to_wait(request.workspace.pk):
                source = offers_fetch(workspace=request.workspace, **form.cleaned_data)
        except ValidationError as error:
            add_service_errors(form, error, {"credential_id": "credential"})
        except TooManyWaiting:
            form.add_error(None, _("Hay demasiadas llamadas en espera. Prueba en un momento."))
        else:
            return _choose(request, agent, source | {"token": form.cleaned_data["token"]}, None)
    return _render(request, "imports/mcp.html", agent, form=form)


def _choose(
    request: WorkspaceRequest, agent: Agent | None, source: dict[str, Any], data: QueryDict | None
) -> HttpResponse:
    form = ChoicesForm(data, source)
    if form.is_valid():
        try:
            tools = form.save(request, agent)
        except ValidationError as error:
            form.add_error(None, [_("No se creó ninguna herramienta."), *error.messages])
        else:
            message = ngettext(
                "Ya tienes la función %(names)s. Nómbrala en el prompt del agente para que sepa cuándo usarla.",
                "Ya tienes las funciones %(names)s. Nómbralas en el prompt del agente para que sepa cuándo usarlas.",
                len(tools),
            )
            names = [tool.function_name for tool in tools]
            messages.success(request, message % {"names": ", ".join(names[:5]) + (", …" if names[5:] else "")})
            return redirect(tools_url(request, agent))
    sealed = source | {"token": Secret.seal(source["token"]).ciphertext}
    packed = signing.dumps(sealed, salt=_salt(request), compress=True)
    return _render(request, "imports/mcp_tools.html", agent, form=form, source=packed)


def _tool_for(request: WorkspaceRequest, choice: Choice, credential_id: str | None, agent: Agent | None) -> Tool:
    if choice.existing:
        if agent:
            tool_link(agent=agent, tool=choice.existing, actor=request.actor)
        return choice.existing
    settings = choice.draft.values["settings"] | {
        "credentialId": credential_id,
        "readOnly": choice.is_read_only or None,
    }
    return tool_create_linked(
        workspace=request.workspace,
        values=choice.draft.values | {"function_name": choice.function_name, "settings": settings},
        agent_ids=[agent.pk] if agent else [],
        actor=request.actor,
    )


def _carried_source(request: WorkspaceRequest) -> dict[str, Any] | None:
    """The second page carries the server's list, so that what is created is what was reviewed."""
    try:
        source = signing.loads(request.POST.get("source", ""), salt=_salt(request))
        return source | {"token": Secret(source["token"]).reveal()}
    except (signing.BadSignature, UnreadableSecret):
        return None


def _salt(request: WorkspaceRequest) -> str:
    return f"{_SOURCE_SALT}:{request.workspace.pk}"


def _render(request: WorkspaceRequest, template: str, agent: Agent | None, **context: Any) -> HttpResponse:
    return render(request, template, {"agent": agent, "back_url": tools_url(request, agent), **context})


urlpatterns = [path("herramientas/importar/mcp/", import_mcp, name="tool-import-mcp")]
