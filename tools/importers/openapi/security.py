"""An operation's authentication as a credential."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from django.conf import settings
from django.utils.translation import gettext as _

from tools.importers.drafts import MAX_NAME_CHARS, Unsupported, prose, refusals_as_unsupported, suggested_credential
from tools.importers.openapi.document import Document, Node, malformed
from tools.importers.openapi.swagger import security_scheme
from tools.models import CredentialKind
from tools.rules.basics import shorten
from tools.rules.headers import clean_header_name
from tools.rules.urls import clean_url

_MAX_SCOPE_CHARS = 1000


@dataclass(frozen=True)
class Access:
    credential: dict[str, Any] | None = None
    headers_to_fill: tuple[str, ...] = ()
    """A tool has one credential, so any other key that is needed goes in a custom header."""


def access_for(security: Any, url: str, document: Document, notes: list[str]) -> Access:
    """Among the ways to sign in that the operation accepts, the first that needs no caveat, else the first."""
    usable, problem, is_optional = [], None, False
    for requirement in document.sequence(security, "security"):
        caveats: list[str] = []
        try:
            if schemes := document.mapping(requirement, "security"):
                usable.append((_satisfying(schemes, url, document, caveats), caveats))
            else:
                is_optional = True
        except Unsupported as error:
            problem = problem or error
    if usable:
        access, caveats = min(usable, key=lambda option: (not option[0].credential, len(option[1])))
        notes += caveats
        if scope := (access.credential or {}).get("scope"):
            notes.append(_("Su credencial OAuth2 necesita el scope %(scope)s.") % {"scope": shorten(scope)})
        return access
    if problem and not is_optional:
        raise problem
    return Access()


def _satisfying(schemes: Node, url: str, document: Document, notes: list[str]) -> Access:
    components = document.resolved(document.root.get("components"), "components")
    written = document.root.get("securityDefinitions") if document.is_swagger else components.get("securitySchemes")
    defined = document.resolved(written, "securitySchemes")
    credentials: list[dict[str, Any]] = []
    for name, scopes in schemes.items():
        document.spend(nodes=4)
        if name not in defined:
            message = _("Pide la autenticación «%(name)s», que el documento no define. Agrégala a la herramienta.")
            notes.append(message % {"name": shorten(name)})
            continue
        scheme = security_scheme(document.resolved(defined[name], name))
        if (credential := _credential(scheme, scopes, url, document, notes)) not in credentials:
            credentials.append(credential)
    if not credentials:
        return Access()
    first, *others = sorted(credentials, key=lambda credential: credential["kind"] == CredentialKind.HEADER)
    if any(credential["kind"] != CredentialKind.HEADER for credential in others):
        message = _(
            "Requiere varias autenticaciones a la vez (%(names)s), y una herramienta lleva una sola credencial."
        )
        raise Unsupported(message % {"names": shorten(", ".join(schemes))})
    sent = "" if first["kind"] == CredentialKind.QUERY else first.get("key_name", "Authorization").lower()
    if headers := tuple(other["key_name"] for other in others if other["key_name"].lower() != sent):
        notes.append(_("Pide varias claves a la vez: una va en la credencial y las demás en headers."))
    return Access(first, headers)


def _credential(scheme: Node, scopes: Any, url: str, document: Document, notes: list[str]) -> dict[str, Any]:
    kind, key_name = document.text(scheme.get("type")), document.text(scheme.get("name")).strip()
    if kind == "http":
        kind = document.text(scheme.get("scheme")).lower()
    if kind in (CredentialKind.BEARER, CredentialKind.BASIC):
        return suggested_credential(url, kind)
    if kind == "apiKey":
        return _api_key(scheme.get("in"), key_name, url, notes)
    if kind not in ("oauth2", "openIdConnect"):
        raise Unsupported(
            _("Requiere la autenticación «%(kind)s», que una credencial no admite.") % {"kind": shorten(kind)}
        )
    flow = document.resolved(document.resolved(scheme.get("flows"), "flows").get("clientCredentials"), "flows")
    if not flow:
        notes.append(_("La API usa OAuth2 con inicio de sesión. Necesitas un token ya emitido, y renovarlo si vence."))
        return suggested_credential(url, CredentialKind.BEARER)
    scope = prose(" ".join(map(document.text, document.sequence(scopes, "security"))), _MAX_SCOPE_CHARS)
    try:
        token_url = urljoin(f"{url}/", document.text(flow.get("tokenUrl")))
    except ValueError:
        raise malformed("tokenUrl") from None
    with refusals_as_unsupported(_("URL del token")):
        token_url = clean_url(token_url, settings.EGRESS_ALLOW)
    return suggested_credential(url, CredentialKind.OAUTH2, token_url=token_url, scope=scope)


def _api_key(place: Any, name: str, url: str, notes: list[str]) -> dict[str, Any]:
    if name != prose(name, MAX_NAME_CHARS) or not name or place not in ("header", "query", "cookie"):
        raise malformed("securitySchemes")
    if place == "query":
        return suggested_credential(url, CredentialKind.QUERY, key_name=name)
    if place == "cookie":
        notes.append(_("La clave va en una cookie: escribe el secreto como %(name)s=valor.") % {"name": name})
    with refusals_as_unsupported():
        header = "Cookie" if place == "cookie" else clean_header_name(name)
    return suggested_credential(url, CredentialKind.HEADER, key_name=header)
