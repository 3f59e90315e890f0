"""Asking a server which tools it has. Only a worker does it."""

import re
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from inspect import cleandoc
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.calls.building import build_plan, with_query
from tools.calls.results import CallRefused
from tools.causes import certificate_cause, redirect_note
from tools.credentials.authorizing import authorize
from tools.credentials.tokens import CredentialError, forget_access_token
from tools.limits import (
    MAX_DESCRIPTION_CHARS,
    MAX_MCP_LIST_BYTES,
    MAX_MCP_LIST_SECONDS,
    MAX_MCP_PAGES,
    MAX_MCP_TOOLS,
    MIN_DESCRIPTION_CHARS,
)
from tools.locations import shown_location
from tools.masking import Masker, secrets_in_headers
from tools.mcp.replies import Json, Reply
from tools.mcp.schemas import accepted_schema
from tools.mcp.session import HandshakeFailed, Session
from tools.models import Credential
from tools.outbound import Failure, OutboundError
from tools.rules.basics import shorten
from tools.rules.json_schema import within_limits
from tools.rules.mcp import clean_tool_name
from tools.rules.parameter_schema import Schema
from tools.rules.written_secrets import secret_texts
from tools.templating.placeholders import SECRET, Values
from workspaces.encryption import UnreadableSecret
from workspaces.text import is_storable, tidy

# A model reads these, and the admin who approves the text would not see them.
_INVISIBLE = re.compile("[\x01-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]")


@dataclass(frozen=True)
class Offer:
    """A server's tool, in a form that our rules accept."""

    name: str
    title: str
    description: str
    schema: Schema
    claims_to_only_read: bool


@dataclass(frozen=True)
class Listing:
    tools: dict[str, Json]
    """By name, as the server wrote them."""
    masker: Masker

    def offer(self, name: str) -> Offer:
        """Raises ValidationError if the tool cannot be used."""
        tool = self.tools[name]
        hints = _object(tool.get("annotations"))
        if _object(tool.get("execution")).get("taskSupport") == "required":
            message = _("Solo funciona como tarea en segundo plano, y un chat necesita la respuesta en el momento.")
            raise ValidationError(message, code="needs_tasks")
        if clean_tool_name(name) != self._cleaned(name):
            raise ValidationError(_("Su nombre contiene caracteres no válidos."), code="invalid")
        title = " ".join((self._text(tool.get("title")) or self._text(hints.get("title"))).split())
        description = self._text(tool.get("description"))
        if len(description) < MIN_DESCRIPTION_CHARS:
            description = f"{description} (runs the tool {title or name})".lstrip()
        if len(description) > MAX_DESCRIPTION_CHARS:
            description = description[: MAX_DESCRIPTION_CHARS - 1] + "…"
        schema = accepted_schema(self._cleaned(within_limits(tool.get("inputSchema"))))
        return Offer(name, title, description, schema, hints.get("readOnlyHint") is True)

    def _text(self, value: Any) -> str:
        return tidy(cleandoc(self._cleaned(value))) if isinstance(value, str) else ""

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._cleaned(key): self._cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._cleaned, value))
        if isinstance(value, str):
            return self.masker.mask(_INVISIBLE.sub("", value))
        # As it will be once stored, so that its digest is the same then.
        return float(value) if isinstance(value, float) else value


def list_tools(url: str, credential: Credential | None, headers: Mapping[str, str]) -> Listing:
    """Raises ValidationError, with the reason for an admin."""
    deadline, settings = time.monotonic() + MAX_MCP_LIST_SECONDS, {"endpointUrl": url, "method": "POST"}
    try:
        access = authorize(credential, url, deadline)
        if SECRET in url and not access.placeholder:
            raise CredentialError("The URL needs a credential that fills in its secret")
        target = with_query(build_plan(settings, {}, {}, Values(secret=access.placeholder)).url, access.query)
    except (CredentialError, UnreadableSecret, CallRefused):
        message = _("No se pudo usar la credencial. Vuelve a escribir su secreto y revisa que permita este dominio.")
        raise ValidationError(message, code="credential_error") from None
    masker = Masker([*secrets_in_headers(headers), *access.secrets, *secret_texts(settings)])
    try:
        with closing(Session(target, {**headers, **access.headers}, deadline)) as session:
            session.open()
            return Listing(_all_pages(session, masker), masker)
    except OutboundError as error:
        raise ValidationError(_failure_message(error), code=error.kind.value) from None
    except HandshakeFailed as failure:
        if failure.reply.response.status == 401 and credential and access.access_token:
            forget_access_token(credential, access.access_token)
        raise _refusal(failure.reply, masker) from None


def _all_pages(session: Session, masker: Masker) -> dict[str, Json]:
    tools: dict[str, Json] = {}
    params: Json = {}
    bytes_left = MAX_MCP_LIST_BYTES
    for _page in range(MAX_MCP_PAGES):
        reply = session.read("tools/list", params, bytes_left)
        if reply.response.truncated:
            break
        result = reply.result or {}
        if not isinstance(result.get("tools"), list):
            raise _refusal(reply, masker)
        tools |= {tool["name"]: tool for tool in result["tools"] if isinstance(_object(tool).get("name"), str)}
        if len(tools) > MAX_MCP_TOOLS:
            break
        # An empty text is a cursor too.
        if not isinstance(cursor := result.get("nextCursor"), str):
            return tools
        if not is_storable(cursor):
            raise _refusal(reply, masker)
        params, bytes_left = {"cursor": cursor}, bytes_left - len(reply.response.body)
    message = _("La lista del servidor supera el límite: %(tools)s herramientas, %(pages)s páginas o %(size)s MB.")
    limits = {"tools": MAX_MCP_TOOLS, "pages": MAX_MCP_PAGES, "size": MAX_MCP_LIST_BYTES // 1024**2}
    raise ValidationError(message % limits, code="too_large")


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _failure_message(error: OutboundError) -> str:
    return {
        Failure.BLOCKED: _("La dirección debe ser pública: no se admiten localhost ni las redes privadas."),
        Failure.DNS: _("No encontramos ese dominio. Revisa que esté bien escrito."),
        Failure.TLS: certificate_cause(error.message) or _("El certificado de ese servidor no es válido."),
        Failure.CONNECTION: _("No pudimos conectarnos con ese servidor, o cortó la conexión."),
        Failure.TIMEOUT: _("El servidor tardó más de %(limit)s segundos.") % {"limit": MAX_MCP_LIST_SECONDS},
    }[error.kind]


def _refusal(reply: Reply, masker: Masker) -> ValidationError:
    status, code = reply.response.status, "bad_status"
    if status in (401, 403):
        code = "unauthorized"
        message = _("El servidor pide una credencial válida (código %(status)s). Revisa el token y sus permisos.")
    elif 300 <= status < 400:
        message = _("Esa dirección redirige a otra (código %(status)s). Escribe la dirección final.")
    elif status == 429 or status >= 500:
        message = _("El servidor falló o está saturado (código %(status)s). Inténtalo más tarde.")
    elif reply.error:
        message = _("El servidor no dio su lista de herramientas (código %(status)s):")
    else:
        code = "not_mcp"
        message = _(
            "Esa dirección no responde como un servidor MCP (código %(status)s). Usa su URL de Streamable HTTP, que "
            "suele terminar en /mcp. Las antiguas, que terminan en /sse, no sirven."
        )
    details = [shorten(masker.mask(reply.error)), redirect_note(shown_location(reply.response, masker))]
    return ValidationError(" ".join(filter(None, [message % {"status": status}, *details])), code=code)
