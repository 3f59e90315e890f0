"""The form for a credential. It holds every kind's fields, and the stylesheet shows those of the chosen kind."""

import re
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from studio.web.shared.editing import EditForm
from tools.models import Credential, CredentialKind

# By kind, the form's field for each of the service's values. Kinds share a column but call it different things.
_KIND_FIELDS: dict[str, dict[str, str]] = {
    CredentialKind.BASIC: {"username": "basic_account"},
    CredentialKind.HEADER: {"key_name": "header_name"},
    CredentialKind.QUERY: {"key_name": "query_name"},
    CredentialKind.OAUTH2: {
        "username": "client_id",
        "token_url": "token_url",
        "scope": "scope",
        "token_header": "token_header",
    },
    CredentialKind.OAUTH2_REFRESH: {"username": "client_id", "token_url": "token_url", "token_header": "token_header"},
    CredentialKind.GOOGLE_SERVICE_ACCOUNT: {"scope": "google_scope"},
}
# A password manager would otherwise take this for Studio's sign-in form.
_LITERAL = {
    "class": "mono",
    "autocomplete": "off",
    "autocapitalize": "none",
    "spellcheck": "false",
    "data-1p-ignore": True,
    "data-bwignore": True,
    "data-lpignore": "true",
}
_HIDDEN = forms.PasswordInput(_LITERAL | {"autocomplete": "new-password"}, render_value=True)


def _literal(label: Any, help_text: Any = "", example: str | bool = False) -> forms.CharField:
    widget = forms.TextInput(_LITERAL | {"placeholder": example})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class CredentialForm(EditForm):
    """The service says what is required, so that every problem shows at once."""

    unseen_columns = {"secret": _("Contraseña o secreto"), "typed_refresh_digest": _("Refresh token inicial")}

    name = forms.CharField(
        label=_("Nombre"), required=False, help_text=_("Para reconocerla al elegirla en una herramienta.")
    )
    kind = forms.ChoiceField(label=_("Tipo"), choices=CredentialKind.choices, initial=CredentialKind.BEARER)
    basic_account = _literal(_("Usuario"))
    header_name = _literal(_("Nombre del header"), example="X-Api-Key")
    query_name = _literal(_("Nombre del parámetro"), example="api_key")
    token_url = _literal(_("URL del token"), example="https://auth.example.com/oauth/token")
    scope = _literal(_("Scope (opcional)"), _("Si son varios, sepáralos con espacios."))
    client_id = _literal(_("Client ID"))
    token_header = _literal(
        _("Header del token (opcional)"),
        _("Solo si la API no usa Authorization: Bearer. Shopify, por ejemplo, pide X-Shopify-Access-Token."),
    )
    google_scope = forms.CharField(
        label=_("Scope"),
        required=False,
        initial="https://www.googleapis.com/auth/spreadsheets https://www.googleapis.com/auth/calendar",
        widget=forms.TextInput(_LITERAL),
        help_text=_("Ya viene escrito para Sheets y Calendar. Cámbialo solo si usas otra API de Google."),
    )
    # Only what was just typed can come back: the stored secrets are never given to the form.
    secret = forms.CharField(required=False, widget=_HIDDEN)
    refresh_token = forms.CharField(
        label=_("Refresh token inicial"),
        required=False,
        widget=_HIDDEN,
        help_text=_("No lo uses en otro programa: muchos servicios lo aceptan una sola vez y entregan uno nuevo."),
    )
    key_file = forms.CharField(
        label=_("Archivo de la clave (JSON)"),
        required=False,
        widget=forms.Textarea(
            _LITERAL | {"rows": 5, "data-secret": True, "placeholder": '{"type": "service_account", …}'}
        ),
        help_text=_("Abre el archivo que descargaste de Google Cloud y pega todo su contenido. Se guarda cifrado."),
    )
    hosts = forms.CharField(
        label=_("Dominios permitidos"),
        required=False,
        widget=forms.Textarea(_LITERAL | {"rows": 2, "placeholder": "api.example.com"}),
        help_text=_("Uno por línea. La credencial solo se envía a estos dominios. También puedes pegar una URL."),
    )

    def __init__(self, data: QueryDict | None, credential: Credential | None) -> None:
        super().__init__(data, initial=initial_of(credential) if credential else None, row=credential)
        secret = self.fields["secret"]
        secret.help_text = _("Se guarda cifrado y no se vuelve a mostrar.")
        if credential:
            for name in _secret_fields(credential.kind).values():
                self.fields[name].widget.attrs["placeholder"] = _("Sin cambios")
            secret.help_text = _(
                "Déjalo vacío para conservar el valor guardado. Si escribes otro, todas las herramientas que usan "
                "esta credencial lo envían desde su próxima llamada."
            )

    @property
    def kind_fields(self) -> dict[str, str]:
        return _KIND_FIELDS.get(self.cleaned_data["kind"], {}) | _secret_fields(self.cleaned_data["kind"])

    def service_values(self) -> dict[str, Any]:
        typed = self.cleaned_data
        return {
            "name": typed["name"],
            "kind": typed["kind"],
            "hosts": _split_hosts(typed["hosts"]),
            **{name: typed[field] for name, field in _KIND_FIELDS.get(typed["kind"], {}).items()},
            **{name: typed[field] for name, field in _secret_fields(typed["kind"]).items() if typed[field]},
        }


def _secret_fields(kind: str) -> dict[str, str]:
    """As `_KIND_FIELDS`, for the values that are kept when their field is left empty."""
    if kind == CredentialKind.OAUTH2_REFRESH:
        return {"secret": "secret", "refresh_token": "refresh_token"}
    return {"secret": "key_file" if kind == CredentialKind.GOOGLE_SERVICE_ACCOUNT else "secret"}


def initial_of(credential: Credential) -> dict[str, str]:
    own = {field: getattr(credential, name) for name, field in _KIND_FIELDS.get(credential.kind, {}).items()}
    return {"name": credential.name, "kind": credential.kind, "hosts": "\n".join(credential.hosts), **own}


def _split_hosts(text: str) -> list[str]:
    """A comma separates hosts, but inside a pasted URL's path or query it starts no new one."""
    without_paths = re.sub(r"(?<![:/])[/?#](?:(?![,;]https://)\S)*", "", text)
    return re.findall(r"[^\s,;]+", without_paths)
