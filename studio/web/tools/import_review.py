"""The second step of an import: ticking operations, choosing credentials, and creating all or nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, urlsplit

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _

from agents.links import tool_create_linked
from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest
from studio.web.shared.forms import Form, add_service_errors
from studio.web.shared.rows import CODE_INPUT
from tools.credentials.services import FIELDS_BY_KIND, credential_create
from tools.importers import Draft
from tools.importers.drafts import UniqueNames
from tools.importers.limits import MAX_CREDENTIALS_PER_DOCUMENT, MAX_TOOLS_CREATED_AT_ONCE
from tools.models import Credential, CredentialKind, Tool
from tools.rules.headers import clean_header_value
from tools.rules.urls import origin_of
from workspaces.scoping import writing_in

_NEW, _NONE = "new", "none"
_SECRET_LABELS: dict[str, Any] = {
    CredentialKind.BEARER: _("Token de acceso"),
    CredentialKind.BASIC: _("Contraseña"),
    CredentialKind.OAUTH2: _("Client secret"),
}


def matching_credential(suggested: Mapping[str, Any], saved: Iterable[Credential]) -> Credential | None:
    # Nothing tells two of these apart, and each bot or webhook on a host has its own.
    if suggested["kind"] == CredentialKind.PLACEHOLDER:
        return None
    wanted = suggested["kind"], suggested.get("key_name", "").lower(), suggested.get("token_url", "")
    usable = (row for row in saved if suggested["hosts"][0] in row.hosts and not _missing_scopes(row, [suggested]))
    return next((row for row in usable if (row.kind, row.key_name.lower(), row.token_url) == wanted), None)


def _scopes(suggestions: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(word for suggested in suggestions for word in suggested.get("scope", "").split()))


def _missing_scopes(saved: Credential, suggestions: Iterable[Mapping[str, Any]]) -> list[str]:
    """One that names no scope gets whatever its client is allowed."""
    return [word for word in _scopes(suggestions) if saved.scope and word not in saved.scope.split()]


class CredentialChoiceForm(Form):
    """Which credential stands for one of the document's ways to sign in."""

    name = forms.CharField(label=_("Nombre de la credencial"), required=False)
    username = forms.CharField(label=_("Usuario"), required=False, widget=forms.TextInput(CODE_INPUT))
    secret = forms.CharField(
        label=_("Clave de API"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text=_("Se guarda cifrado y no se vuelve a mostrar."),
    )

    def __init__(self, data: QueryDict | None, prefix: str, draft: Draft, saved: list[Credential], name: str) -> None:
        suggested = draft.credential or {}
        match = matching_credential(suggested, saved)
        known = {"name": name, "username": suggested.get("username"), "secret": draft.secret}
        super().__init__(data, prefix=prefix, initial={"choice": str(match.pk) if match else _NEW, **known})
        self.suggested, self.kind = suggested, CredentialKind(suggested["kind"])
        is_placeholder = self.kind == CredentialKind.PLACEHOLDER
        self._usable = {
            str(row.pk): row
            for row in saved
            if suggested["hosts"][0] in row.hosts and (row.kind == CredentialKind.PLACEHOLDER) == is_placeholder
        }
        choices = [(_NEW, _("Crear una nueva")), *((pk, row.name) for pk, row in self._usable.items())]
        choices.append((_NONE, _("Ninguna por ahora")))
        self.fields["choice"] = forms.ChoiceField(label=_("Credencial"), choices=choices)
        self.fields["secret"].label = _SECRET_LABELS.get(self.kind, self.fields["secret"].label)
        if "username" not in FIELDS_BY_KIND[self.kind]:
            del self.fields["username"]
        elif self.kind == CredentialKind.OAUTH2:
            self.fields["username"].label = _("Client ID")

    def credential_id(self, request: WorkspaceRequest, drafts: list[Draft]) -> str | None:
        """Creates the credential if it is new, asking only for the scopes that these drafts need."""
        values = dict(self.cleaned_data)
        suggestions = [draft.credential or {} for draft in drafts]
        if (choice := values.pop("choice")) == _NONE:
            return None
        if choice != _NEW:
            if missing := _missing_scopes(self._usable[choice], suggestions):
                message = _("A la credencial «%(name)s» le falta el scope %(scopes)s. Agrégalo, o la API la rechazará.")
                messages.warning(request, message % {"name": self._usable[choice], "scopes": " ".join(missing)})
            return choice
        values = self.suggested | values | {"scope": " ".join(_scopes(suggestions))}
        return str(credential_create(workspace=request.workspace, values=values, actor=request.actor).pk)


@dataclass
class Operation:
    draft: Draft
    function_name: str
    credential_form: CredentialChoiceForm | None
    index: int
    header_fields: dict[str, str]
    """The form's field for each header that the admin fills."""
    picked: list[str]
    is_ticked: bool = False

    @property
    def key(self) -> str:
        # With the name in the key, sending the page twice cannot create numbered copies.
        return f"{self.index}:{self.function_name}"

    @property
    def is_renamed(self) -> bool:
        return self.function_name != self.draft.values["function_name"]

    @property
    def url(self) -> SplitResult:
        return urlsplit(self.draft.values["settings"]["endpointUrl"])


class ReviewForm(Form):
    max_ticked = MAX_TOOLS_CREATED_AT_ONCE

    def __init__(self, data: QueryDict | None, drafts: list[Draft]) -> None:
        super().__init__(data)
        self._posted = data
        self._saved_credentials = list(Credential.objects.order_by("name"))
        self._credential_forms: dict[str, CredentialChoiceForm] = {}
        self._ticked_keys = set(data.getlist("operations") if data else ())
        existing = set(Tool.objects.values_list("function_name", flat=True))
        free_names = UniqueNames(existing | {draft.values["function_name"] for draft in drafts})
        self._header_fields: dict[tuple[str, str], str] = {}
        self.operations = []
        for index, draft in enumerate(drafts):
            name = draft.values["function_name"]
            name = free_names.claim(name) if name in existing else name
            headers = {header: self._header_field(draft, header) for header in draft.headers_to_fill}
            picked = data.getlist(f"fields-{index}") if data else []
            operation = Operation(draft, name, self._credential_form(draft), index, headers, picked)
            operation.is_ticked = operation.key in self._ticked_keys if data else len(drafts) == 1
            self.operations.append(operation)

    @property
    def credential_forms(self) -> list[CredentialChoiceForm]:
        return list(self._credential_forms.values())

    @cached_property
    def only_host(self) -> str | None:
        hosts = {operation.url.netloc for operation in self.operations}
        return hosts.pop() if len(hosts) == 1 else None

    def clean(self) -> None:
        ticked = sum(operation.is_ticked for operation in self.operations)
        if ticked != len(self._ticked_keys):
            raise ValidationError(_("Ya existe una herramienta con el nombre de alguna que marcaste. Revisa la lista."))
        if not ticked:
            raise ValidationError(_("Marca al menos una operación."))
        if ticked > self.max_ticked:
            raise ValidationError(_("Puedes crear hasta %(limit)s herramientas a la vez.") % {"limit": self.max_ticked})
        needed = {
            name for operation in self.operations if operation.is_ticked for name in operation.header_fields.values()
        }
        for name in needed.intersection(self.cleaned_data):
            try:
                clean_header_value(self.cleaned_data[name])
            except ValidationError as error:
                self.add_error(name, error)
        if self.errors:
            raise ValidationError(_("Revisa los headers, al final de la página."))

    def create_tools(self, request: WorkspaceRequest, agent: Agent | None) -> int:
        """How many were created: all that are ticked, or none, with the reason on the form."""
        ticked = [operation for operation in self.operations if operation.is_ticked]
        try:
            with writing_in(request.workspace.pk):
                credential_ids = self._credential_ids(request, ticked)
                for operation in ticked:
                    headers = {header: self.cleaned_data[name] for header, name in operation.header_fields.items()}
                    _create_tool(request, operation, credential_ids.get(operation.credential_form), headers, agent)
        except ValidationError as error:
            self.add_error(None, [_("No se creó ninguna herramienta."), *error.messages])
            return 0
        return len(ticked)

    def _credential_ids(self, request: WorkspaceRequest, ticked: list[Operation]) -> dict[Any, str | None]:
        ids = {}
        for form in self.credential_forms:
            drafts = [operation.draft for operation in ticked if operation.credential_form is form]
            if not drafts:
                continue
            if form.is_valid():
                try:
                    ids[form] = form.credential_id(request, drafts)
                except ValidationError as error:
                    add_service_errors(form, error)
            if form.errors:
                raise ValidationError(_("Revisa la credencial, al final de la página."))
        return ids

    def _header_field(self, draft: Draft, header: str) -> str:
        """One for each host, so that a value typed for one API never goes to another."""
        host = origin_of(draft.values["settings"]["endpointUrl"])
        name = self._header_fields.setdefault((host, header.lower()), f"header-{len(self._header_fields)}")
        if name not in self.fields:
            help_text = _("Se enviará a %(host)s.") % {"host": host}
            self.fields[name] = forms.CharField(
                label=header, required=False, help_text=escape(help_text), widget=forms.TextInput(CODE_INPUT)
            )
        return name

    def _credential_form(self, draft: Draft) -> CredentialChoiceForm | None:
        if draft.credential is None:
            return None
        identity = repr([draft.credential | {"scope": ""}, draft.secret])
        if identity not in self._credential_forms:
            if (count := len(self._credential_forms)) == MAX_CREDENTIALS_PER_DOCUMENT:
                message = _("El documento necesita más de %(limit)s credenciales, que es el límite.") % {"limit": count}
                raise ValidationError({"text": message})
            name = self._free_credential_name(draft.credential["name"])
            self._credential_forms[identity] = CredentialChoiceForm(
                self._posted, f"credential-{count}", draft, self._saved_credentials, name
            )
        return self._credential_forms[identity]

    def _free_credential_name(self, wanted: str) -> str:
        taken = [row.name for row in self._saved_credentials] + [form.initial["name"] for form in self.credential_forms]
        return UniqueNames(taken).claim(wanted)


def _create_tool(
    request: WorkspaceRequest,
    operation: Operation,
    credential_id: str | None,
    headers: dict[str, str],
    agent: Agent | None,
) -> None:
    try:
        draft = operation.draft.adding(operation.picked)
        if operation.picked and draft.is_abridged:
            message = _("Los campos que elegiste para %(name)s no caben enteros: faltan sus opciones más anidadas.")
            messages.warning(request, message % {"name": operation.function_name})
        values = draft.values
        headers = values["settings"].get("headers", {}) | headers
        settings = values["settings"] | {"credentialId": credential_id, "headers": headers}
        tool_create_linked(
            workspace=request.workspace,
            values=values | {"function_name": operation.function_name, "settings": settings},
            agent_ids=[agent.pk] if agent else [],
            actor=request.actor,
        )
    except ValidationError as error:
        raise ValidationError([f"{operation.function_name}: {message}" for message in error.messages]) from None
