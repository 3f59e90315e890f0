"""The one write path for credentials.

`values` and `changes` hold any of `name`, `kind`, `hosts`, `username`, `key_name`, `token_url`, `scope`,
`token_header`, `secret` and `refresh_token`.
"""

import json
from collections.abc import Mapping
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_HEADER_VALUE_CHARS, MAX_URL_CHARS
from tools.models import Credential, CredentialKind
from tools.rules.basics import clean_list, clean_text
from tools.rules.headers import clean_header_name, clean_header_value
from tools.rules.urls import clean_url, origin_of
from workspaces.actors import Actor
from workspaces.deleting import deleting
from workspaces.encryption import MASK, Secret, UnreadableSecret, token_digest
from workspaces.models import Workspace
from workspaces.scoping import locked, writing_in
from workspaces.validation import Problems, assign, refusal, save_valid

MAX_HOSTS = 20
GOOGLE_TOKEN_URL = "https://oauth2.googleapis.com/token"

# The optional columns that each kind uses; the others are kept empty.
FIELDS_BY_KIND: dict[str, tuple[str, ...]] = {
    CredentialKind.BEARER: (),
    CredentialKind.BASIC: ("username",),
    CredentialKind.HEADER: ("key_name",),
    CredentialKind.QUERY: ("key_name",),
    CredentialKind.OAUTH2: ("username", "token_url", "scope", "token_header"),
    CredentialKind.OAUTH2_REFRESH: ("username", "token_url", "token_header"),
    CredentialKind.GOOGLE_SERVICE_ACCOUNT: ("username", "token_url", "scope", "token_header"),
    CredentialKind.PLACEHOLDER: (),
}
_KIND_FIELDS = ("username", "key_name", "token_url", "scope", "token_header")
_MAY_BE_EMPTY = {
    (CredentialKind.BASIC, "username"),
    (CredentialKind.OAUTH2, "scope"),
    # These two come from the key file.
    (CredentialKind.GOOGLE_SERVICE_ACCOUNT, "username"),
    (CredentialKind.GOOGLE_SERVICE_ACCOUNT, "token_url"),
}


def credential_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> Credential:
    with writing_in(workspace.pk):
        return _save(Credential(workspace=workspace), values)


def credential_update(*, credential: Credential, changes: Mapping[str, Any], actor: Actor) -> Credential:
    """The mask, or no `secret` at all, keeps the stored secret, unless it would now go somewhere new."""
    with writing_in(credential.workspace_id):
        return _save(locked(credential), changes)


def credential_delete(*, credential: Credential, actor: Actor) -> None:
    with deleting(credential) as credential:
        if users := list(credential.tools.values_list("name", flat=True)[:5]):
            message = _("Estas herramientas usan la credencial: %(names)s.") % {"names": ", ".join(users)}
            raise refusal(NON_FIELD_ERRORS, "in_use", message)
        credential.delete()


def _save(credential: Credential, changes: Mapping[str, Any]) -> Credential:
    old_kind, old_hosts, old_token_url = credential.kind, set(credential.hosts), credential.token_url
    old_username, secret = credential.username, changes.get("secret", MASK)
    problems = Problems()
    plain = {name: value for name, value in changes.items() if name not in ("hosts", "secret", "refresh_token")}
    assign(credential, plain, ("name", "kind", *_KIND_FIELDS), problems)
    with problems.at("hosts"):
        credential.hosts = _clean_hosts(changes.get("hosts", credential.hosts))
    if credential.kind == CredentialKind.GOOGLE_SERVICE_ACCOUNT:
        credential.username, credential.token_url = old_username, credential.token_url or old_token_url
        with problems.at("secret"):
            secret = _read_key_file(credential, secret, keep_token_url=bool(changes.get("token_url")))
    if credential.kind in FIELDS_BY_KIND:
        _clean_kind_fields(credential, problems)
    # A new kind counts too: an OAuth2 client secret would otherwise start going to the API's hosts.
    goes_somewhere_new = (
        credential.kind != old_kind
        or credential.token_url != old_token_url
        or not old_hosts.issuperset(credential.hosts)
    )
    if "secret" not in problems:
        with problems.at("secret"):
            _apply_secret(credential, secret, goes_somewhere_new)
    with problems.at("refresh_token"):
        _apply_refresh_token(credential, changes.get("refresh_token", MASK), goes_somewhere_new)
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
        elif name != "token_header" and not getattr(credential, name) and (credential.kind, name) not in _MAY_BE_EMPTY:
            problems.add(name, "required", _("Este campo es obligatorio."))
    if credential.kind == CredentialKind.BASIC and ":" in credential.username:
        problems.add("username", "invalid", _("El usuario de Basic no puede llevar dos puntos."))
    if credential.kind == CredentialKind.HEADER and credential.key_name:
        with problems.at("key_name"):
            credential.key_name = clean_header_name(credential.key_name)
    if credential.token_header:
        with problems.at("token_header"):
            name = clean_header_name(credential.token_header)
            credential.token_header = "" if name.lower() == "authorization" else name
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
    # The other kinds encode the secret, so theirs may hold any character.
    encoded = credential.kind not in (CredentialKind.BEARER, CredentialKind.HEADER, CredentialKind.QUERY)
    credential.secret = Secret.seal(secret if encoded and MASK not in secret else clean_header_value(secret))


def _apply_refresh_token(credential: Credential, typed: Any, goes_somewhere_new: bool) -> None:
    if credential.kind != CredentialKind.OAUTH2_REFRESH:
        credential.refresh_token, credential.typed_refresh_digest, credential.renewing_until = None, "", None
        return
    token = clean_text(typed, MAX_HEADER_VALUE_CHARS)
    if not token or (token == MASK and credential.refresh_token is None):
        raise ValidationError(_("Escribe el refresh token."), code="required")
    if token == MASK:
        if goes_somewhere_new:
            raise ValidationError(_("Cambió el destino del secreto: vuelve a escribirlo."), code="retype")
        return
    # The token typed before may be spent by now, and writing it again would lose its only successor.
    if token_digest(token) != credential.typed_refresh_digest or not _opens(credential.refresh_token):
        credential.refresh_token = Secret.seal(clean_header_value(token))
        credential.typed_refresh_digest = token_digest(token)


def _opens(secret: Secret) -> bool:
    try:
        return bool(secret.reveal())
    except UnreadableSecret:
        return False


def _read_key_file(credential: Credential, typed: Any, *, keep_token_url: bool) -> str:
    """The private key in a service account's JSON file, which also gives the account's address and token URL."""
    text = clean_text(typed, MAX_HEADER_VALUE_CHARS)
    if text in ("", MASK):
        return text
    try:
        file = json.loads(text)
        address, pem = clean_text(file["client_email"], 300), file["private_key"]
        is_usable = "@" in address and isinstance(load_pem_private_key(pem.encode(), None), RSAPrivateKey)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, UnsupportedAlgorithm, ValidationError):
        is_usable = False
    if not is_usable:
        message = _("Pega completo el archivo JSON de la clave, con su client_email y su private_key.")
        raise ValidationError(message, code="invalid")
    credential.username = address
    if not keep_token_url:
        credential.token_url = clean_url(file.get("token_uri") or GOOGLE_TOKEN_URL, settings.EGRESS_ALLOW)
    return pem
