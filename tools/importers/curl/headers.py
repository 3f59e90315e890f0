"""The headers that a cURL command sends, less those that a tool must not or need not have."""

import base64
import re
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.curl.options import Options
from tools.importers.curl.shell import Command
from tools.importers.drafts import Unsupported, changes_with_each_request
from tools.importers.keys import names_an_idempotency_key
from tools.rules.basics import shorten
from tools.rules.headers import clean_header_name, clean_header_value, header_value
from workspaces.contacts.placeholders import PLACEHOLDER
from workspaces.encryption import MASK

# Matched against `name: value`.
_BROWSER_NOISE = re.compile(
    r"sec-|(origin|referer|priority|dnt|pragma|cache-control|upgrade-insecure-requests|authority|postman-token):"
    r"|if-(none-match|modified-since):|user-agent: (mozilla|postman|insomnia|curl)|accept-language: .*q="
    r"|accept: (?!application/json).*\*/\*|(accept-encoding|connection|content-length|te):"
    r"|(traceparent|tracestate|sentry-trace|baggage):",
    re.IGNORECASE,
)
_STAND_IN = re.compile(r"\b(?:YOUR|TU)[_-][\w-]+|\b(?:[A-Z]{1,20}_){0,4}(?:TOKEN|KEY)$|\{[A-Za-z_-]+\}$")
# Documentation often leaves the ends of a key in sight, as in `TEST-7719*********1234`.
_HIDDEN = re.compile(r"[•*●]{4}")


@dataclass
class Headers:
    values: dict[str, str] = field(default_factory=dict, repr=False)
    to_fill: list[str] = field(default_factory=list)
    """Those whose value was copied hidden, or as a variable."""
    idempotency: str | None = None
    """The one that the API reads the idempotency key from, if it is not ours."""


def read_headers(command: Command, options: Options, notes: list[str]) -> Headers:
    headers = Headers()
    noise = []
    for _option, line in options.all("header"):
        if line.startswith("@"):
            raise Unsupported(_("El comando lee los headers de un archivo (-H @…). Escríbelos en su lugar."))
        name, _colon, value = (part.strip() for part in line.partition(":"))
        if _BROWSER_NOISE.match(f"{name}: {value}"):
            noise.append(shorten(name))
        elif name.lower() == "idempotency-key":
            continue
        elif _is_a_name(name) and (names_an_idempotency_key(name) or name.lower() == "paypal-request-id"):
            headers.idempotency = name
            notes.append(_("El header %(name)s llevará una clave distinta en cada operación.") % {"name": name})
        elif changes_with_each_request(name):
            notes.append(_left_out(name, _("Su valor debe cambiar en cada solicitud.")))
        elif _is_a_name(name) and (_HIDDEN.search(value) or "{{" in value) and "contact" not in value:
            headers.to_fill.append(name)
            message = _("El valor del header %(name)s se copió oculto o como una variable: escribe el valor real.")
            notes.append(message % {"name": name})
        else:
            _add(headers.values, name, value, command, notes)
    if noise:
        notes.append(
            _("Se quitaron headers propios del navegador o del cliente: %(names)s.") % {"names": ", ".join(noise)}
        )
    # As in cURL, a header written out wins over the option that would set it.
    for name, implied in _from_options(command, options, notes).items():
        if implied and header_value(headers.values, name) is None:
            _add(headers.values, name, implied, command, notes)
    if header_value(headers.values, "Cookie"):
        notes.append(
            _("El header Cookie suele ser la sesión de quien copió el comando: actúa en su nombre, y luego vence.")
        )
    return headers


def _from_options(command: Command, options: Options, notes: list[str]) -> dict[str, str | None]:
    cookies = [value for _option, value in options.all("cookie")]
    if any("=" not in cookie for cookie in cookies):
        notes.append(_("No se importó el archivo de cookies (-b): aquí no se leen archivos."))
    authorization = None
    if token := options.last("oauth2-bearer"):
        authorization = f"Bearer {token}"
    elif user := options.last("user"):
        # Once encoded, nobody would see that a part is missing.
        if ":" not in user or command.blanks_in(user):
            notes.append(_("No se importó -u: le falta la contraseña o usa variables. Crea una credencial Basic."))
        else:
            authorization = f"Basic {base64.b64encode(user.encode()).decode()}"
    return {
        "Authorization": authorization,
        "Cookie": "; ".join(cookie for cookie in cookies if "=" in cookie),
        "User-Agent": options.last("user-agent"),
        "Referer": options.last("referer"),
    }


def _add(headers: dict[str, str], name: str, value: str, command: Command, notes: list[str]) -> None:
    try:
        name = clean_header_name(name)
        value = clean_header_value("" if value == MASK else value)
        if earlier := next((key for key in headers if key.lower() == name.lower()), None):
            separator = "; " if name.lower() == "cookie" else ", "
            repeated = headers[earlier] == value
            name, value = earlier, value if repeated else clean_header_value(headers[earlier] + separator + value)
    except ValidationError as error:
        reason = (
            _("Su valor es una variable: agrégalo con el valor real.")
            if command.blanks_in(value) and not PLACEHOLDER.search(value)
            else error.messages[0]
        )
        notes.append(_left_out(name, reason))
        return
    headers[name] = value
    if blanks := command.blanks_in(value) or _STAND_IN.findall(value):
        message = _("El header %(name)s lleva %(variable)s tal cual: reemplázalo por el valor real.")
        notes.append(message % {"name": name, "variable": shorten(blanks[0])})


def _is_a_name(name: str) -> bool:
    try:
        return clean_header_name(name) == name
    except ValidationError:
        return False


def _left_out(name: str, reason: str) -> str:
    return _("No se importó el header «%(name)s». %(reason)s") % {"name": shorten(name), "reason": reason}
