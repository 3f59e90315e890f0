"""The second step of an OpenAPI import: ticking operations, choosing credentials, and creating all or nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, urlsplit

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from agents.links import tool_create_linked
from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest
from studio.web.shared.forms import add_service_errors
from studio.web.shared.rows import CODE_INPUT
from tools.credentials.services import FIELDS_BY_KIND, credential_create
from tools.importers import Draft
from tools.importers.drafts import UniqueNames
from tools.importers.limits import MAX_CREDENTIALS_PER_DOCUMENT, MAX_TOOLS_CREATED_AT_ONCE
from tools.models import Credential, CredentialKind, Tool
from workspaces.scoping import writing_in

_NEW, _NONE = "new", "none"
_SECRET_LABELS: dict[str, Any] = {
    CredentialKind.BEARER: _("Token de acceso"),
    CredentialKind.BASIC: _("Contraseña"),
    CredentialKind.OAUTH2: _("Client secret"),
}


def matching_credential(suggested: Mapping[str, Any], saved: Iterable[Credential]) -> Credential | None:
    wanted = suggested["kind"], suggested.get("key_name", "").lower(), suggested.get("token_url", "")
    usable = (row for row in saved if suggested["hosts"][0] in row.hosts)
    return next((row for row in usable if (row.kind, row.key_name.lower(), row.token_url) == wanted), None)


class CredentialChoiceForm(forms.Form):
    """Which credential stands for one of the document's ways to sign in."""

    name = forms.CharField(label=_("Nombre de la credencial"), required=False)
    username = forms.CharField(label=_("Usuario"), required=False, widget=forms.TextInput(CODE_INPUT))
    secret = forms.CharField(
        label=_("Clave de API"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text=_("Se guarda cifrado y no se vuelve a mostrar."),
    )

    def __init__(
        self, data: QueryDict | None, prefix: str, suggested: dict[str, Any], saved: list[Credential], name: str
    ) -> None:
        match = matching_credential(suggested, saved)
        super().__init__(data, prefix=prefix, initial={"choice": str(match.pk) if match else _NEW, "name": name})
        self.suggested, self.kind = suggested, CredentialKind(suggested["kind"])
        usable = [(str(row.pk), row.name) for row in saved if suggested["hosts"][0] in row.hosts]
        choices = [(_NEW, _("Crear una nueva")), *usable, (_NONE, _("Ninguna por ahora"))]
        self.fields["choice"] = forms.ChoiceField(label=_("Credencial"), choices=choices)
        self.fields["secret"].label = _SECRET_LABELS.get(self.kind, self.fields["secret"].label)
        if "username" not in FIELDS_BY_KIND[self.kind]:
            del self.fields["username"]
        elif self.kind == CredentialKind.OAUTH2:
            self.fields["username"].label = _("Client ID")

    def credential_id(self, request: WorkspaceRequest, drafts: list[Draft]) -> str | None:
        """Creates the credential if it is new, asking only for the scopes that these drafts need."""
        values = dict(self.cleaned_data)
        if (choice := values.pop("choice")) != _NEW:
            return None if choice == _NONE else choice
        scopes = dict.fromkeys(word for draft in drafts for word in (draft.credential or {}).get("scope", "").split())
        values = self.suggested | values | {"scope": " ".join(scopes)}
        return str(credential_create(workspace=request.workspace, values=values, actor=request.actor).pk)


@dataclass
class Operation:
    draft: Draft
    function_name: str
    credential_form: CredentialChoiceForm | None
    key: str
    is_ticked: bool

    @property
    def is_renamed(self) -> bool:
        return self.function_name != self.draft.values["function_name"]

    @property
    def url(self) -> SplitResult:
        return urlsplit(self.draft.values["settings"]["endpointUrl"])


class ReviewForm(forms.Form):
    max_ticked = MAX_TOOLS_CREATED_AT_ONCE

    def __init__(self, data: QueryDict | None, drafts: list[Draft]) -> None:
        super().__init__(data)
        self._posted = data
        self._saved_credentials = list(Credential.objects.order_by("name"))
        self._credential_forms: dict[str, CredentialChoiceForm] = {}
        self._ticked_keys = set(data.getlist("operations") if data else ())
        existing = set(Tool.objects.values_list("function_name", flat=True))
        free_names = UniqueNames(existing | {draft.values["function_name"] for draft in drafts})
        self.operations = []
        for index, draft in enumerate(drafts):
            name = draft.values["function_name"]
            name = free_names.claim(name) if name in existing else name
            # With the name in the key, sending the page twice cannot create numbered copies.
            key = f"{index}:{name}"
            is_ticked = key in self._ticked_keys if data else len(drafts) == 1
            self.operations.append(Operation(draft, name, self._credential_form(draft), key, is_ticked))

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

    def create_tools(self, request: WorkspaceRequest, agent: Agent | None) -> int:
        """How many were created: all that are ticked, or none, with the reason on the form."""
        ticked = [operation for operation in self.operations if operation.is_ticked]
        try:
            with writing_in(request.workspace.pk):
                credential_ids = self._credential_ids(request, ticked)
                for operation in ticked:
                    _create_tool(request, operation, credential_ids.get(operation.credential_form), agent)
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

    def _credential_form(self, draft: Draft) -> CredentialChoiceForm | None:
        if draft.credential is None:
            return None
        identity = repr(draft.credential | {"scope": ""})
        if identity not in self._credential_forms:
            if (count := len(self._credential_forms)) == MAX_CREDENTIALS_PER_DOCUMENT:
                message = _("El documento necesita más de %(limit)s credenciales, que es el límite.") % {"limit": count}
                raise ValidationError({"text": message})
            name = self._free_credential_name(draft.credential["name"])
            self._credential_forms[identity] = CredentialChoiceForm(
                self._posted, f"credential-{count}", draft.credential, self._saved_credentials, name
            )
        return self._credential_forms[identity]

    def _free_credential_name(self, wanted: str) -> str:
        taken = [row.name for row in self._saved_credentials] + [form.initial["name"] for form in self.credential_forms]
        return UniqueNames(taken).claim(wanted)


def _create_tool(
    request: WorkspaceRequest, operation: Operation, credential_id: str | None, agent: Agent | None
) -> None:
    values = operation.draft.values
    settings = values["settings"] | {"credentialId": credential_id}
    try:
        tool_create_linked(
            workspace=request.workspace,
            values=values | {"function_name": operation.function_name, "settings": settings},
            agent_ids=[agent.pk] if agent else [],
            actor=request.actor,
        )
    except ValidationError as error:
        raise ValidationError([f"{operation.function_name}: {message}" for message in error.messages]) from None
