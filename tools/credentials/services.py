"""The one write path for credentials.

`values` and `changes` hold any of `name`, `kind`, `hosts`, `username`, `key_name`, `token_url`, `scope` and `secret`.
"""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_HEADER_VALUE_CHARS, MAX_URL_CHARS
from tools.models import Credential, CredentialKind
from tools.rules.basics import clean_list, clean_text
from tools.rules.headers import clean_header_name, clean_header_value
from tools.rules.urls import clean_url, origin_of
from workspaces.actors import Actor
from workspaces.encryption import MASK, Secret
from workspaces.models import Workspace
from workspaces.scoping import locked, writing_in
from workspaces.validation import Problems, assign, refusal, save_valid

MAX_HOSTS = 20

# The optional columns that each kind uses; the others are kept empty.
FIELDS_BY_KIND: dict[str, tuple[str, ...]] = {
    CredentialKind.BEARER: (),
    CredentialKind.BASIC: ("username",),
    CredentialKind.HEADER: ("key_name",),
    CredentialKind.QUERY: ("key_name",),
    CredentialKind.OAUTH2: ("username", "token_url", "scope"),
    CredentialKind.PLACEHOLDER: (),
}
_KIND_FIELDS = ("username", "key_name", "token_url", "scope")


def credential_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> Credential:
    with writing_in(workspace.pk):
        return _save(Credential(workspace=workspace), values)


def credential_update(*, credential: Credential, changes: Mapping[str, Any], actor: Actor) -> Credential:
    """The mask, or no `secret` at all, keeps the stored secret, unless it would now go somewhere new."""
    with writing_in(credential.workspace_id):
        return _save(locked(credential), changes)


def credential_delete(*, credential: Credential, actor: Actor) -> None:
    with writing_in(credential.workspace_id):
        credential = locked(credential)
        if users := list(credential.tools.values_list("name", flat=True)[:5]):
            message = _("Estas herramientas usan la credencial: %(names)s.") % {"names": ", ".join(users)}
            raise refusal(NON_FIELD_ERRORS, "in_use", message)
        credential.delete()


def _save(credential: Credential, changes: Mapping[str, Any]) -> Credential:
    old_kind, old_hosts, old_token_url = credential.kind, set(credential.hosts), credential.token_url
    problems = Problems()
    plain = {name: value for name, value in changes.items() if name not in ("hosts", "secret")}
    assign(credential, plain, ("name", "kind", *_KIND_FIELDS), problems)
    with problems.at("hosts"):
        credential.hosts = _clean_hosts(changes.get("hosts", credential.hosts))
    if credential.kind in FIELDS_BY_KIND:
        _clean_kind_fields(credential, problems)
    # A new kind counts too: an OAuth2 client secret would otherwise start going to the API's hosts.
    goes_somewhere_new = (
        credential.kind != old_kind
        or credential.token_url != old_token_url
        or not old_hosts.issuperset(credential.hosts)
    )
    with problems.at("secret"):
        _apply_secret(credential, changes.get("secret", MASK), goes_somewhere_new)
    credential.access_token = credential.access_token_expires_at = None
    save_valid(credential, problems)
    return credential


def _clean_hosts(value: Any) -> list[str]:
    """People paste a whole URL as readily as a host."""
    typed = [host for item in clean_list(value, MAX_HOSTS) if (host := clean_text(item, MAX_URL_CHARS))]
    if not typed:
        raise ValidationError(_("Indica al menos un dominio, como api.example.com."), code="required")
    if any("*" in host for host in typed):
        raise ValidationError(_("Escribe cada dominio completo, sin comodines."), code="invalid")
    urls = [host if "://" in host else f"https://{host}" for host in typed]
    return list(dict.fromkeys(origin_of(clean_url(url, settings.EGRESS_ALLOW, path_parameters=True)) for url in urls))


def _clean_kind_fields(credential: Credential, problems: Problems) -> None:
    for name in _KIND_FIELDS:
        if name not in FIELDS_BY_KIND[credential.kind]:
            setattr(credential, name, "")
        elif name != "scope" and not getattr(credential, name) and (credential.kind, name) != ("basic", "username"):
            problems.add(name, "required", _("Este campo es obligatorio."))
    if credential.kind == CredentialKind.BASIC and ":" in credential.username:
        problems.add("username", "invalid", _("El usuario de Basic no puede llevar dos puntos."))
    if credential.kind == CredentialKind.HEADER and credential.key_name:
        with problems.at("key_name"):
            credential.key_name = clean_header_name(credential.key_name)
    if credential.token_url:
        with problems.at("token_url"):
            credential.token_url = clean_url(credential.token_url, settings.EGRESS_ALLOW)


def _apply_secret(credential: Credential, typed: Any, goes_somewhere_new: bool) -> None:
    secret = clean_text(typed, MAX_HEADER_VALUE_CHARS)
    if not secret or (secret == MASK and credential.secret is None):
        raise ValidationError(_("Escribe el secreto."), code="required")
    if secret == MASK:
        if goes_somewhere_new:
            raise ValidationError(_("Cambió el destino del secreto: vuelve a escribirlo."), code="retype")
        return
    if credential.kind == CredentialKind.BEARER and secret.lower().startswith("bearer "):
        secret = secret[len("bearer ") :]
    # These kinds encode the secret, so theirs may hold any character.
    encoded = credential.kind in (CredentialKind.BASIC, CredentialKind.OAUTH2, CredentialKind.PLACEHOLDER)
    credential.secret = Secret.seal(secret if encoded and MASK not in secret else clean_header_value(secret))
