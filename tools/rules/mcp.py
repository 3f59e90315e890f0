"""The settings that only a tool of type MCP has, and those that it cannot have."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_MCP_NAME_CHARS, MAX_URL_CHARS
from tools.rules.basics import clean_object, clean_text, shorten
from tools.rules.urls import PATH_PARAMETER
from workspaces.validation import Problems

# The log tells an MCP call by the first of these, and one that never started by the second.
VERSION_HEADER = "MCP-Protocol-Version"
NO_SESSION = "The tool was not run, because the MCP handshake failed"

MCP_ONLY = ("toolName", "reviewed")
# The protocol decides the shape of the request.
HTTP_ONLY = (
    "metadataInBody",
    "queryParameters",
    "bodyFormat",
    "followRedirects",
    "sign",
    "bodyTemplate",
    "queryTemplate",
    "listStyle",
    "idempotencyHeader",
)
REVIEWED_PARTS = ("description", "jsonSchema")

_DIGEST = re.compile(r"[0-9a-f]{32}")


def fit_to_type(settings: Mapping[str, Any], problems: Problems, *, is_mcp: bool) -> dict[str, Any]:
    """The settings, not yet clean, without those that this type of tool refuses."""
    foreign = [name for name in (HTTP_ONLY if is_mcp else MCP_ONLY) if name in settings]
    message = _("Una herramienta MCP no tiene esta opción.") if is_mcp else _("Solo una herramienta MCP la tiene.")
    for name in foreign:
        problems.add(f"settings.{name}", "unknown", message)
    kept = {name: value for name, value in settings.items() if name not in foreign}
    if not is_mcp:
        return kept
    if str(kept["method"]).upper() != "POST":
        problems.add("settings.method", "invalid_choice", _("Un servidor MCP siempre se llama con POST."))
    with problems.at("settings.endpointUrl"):
        refuse_path_parameters(str(kept["endpointUrl"])[:MAX_URL_CHARS])
    return {"toolName": "", **kept, "method": "POST"}


def refuse_path_parameters(url: str) -> None:
    if PATH_PARAMETER.search(url):
        raise ValidationError(_("La URL de un servidor MCP no lleva parámetros."), code="misplaced_parameter")


def clean_tool_name(value: Any) -> str:
    if not (name := clean_text(value, MAX_MCP_NAME_CHARS)):
        raise ValidationError(_("Escribe el nombre que tiene la herramienta en el servidor."), code="required")
    return name


def clean_reviewed(value: Any) -> dict[str, str]:
    digests = clean_object(value)
    if set(digests) != set(REVIEWED_PARTS) or not all(
        isinstance(digest, str) and _DIGEST.fullmatch(digest) for digest in digests.values()
    ):
        raise ValidationError(_("Este valor lo da Puente Studio. Cópialo sin cambios, o quítalo."), code="invalid")
    return {part: digests[part] for part in REVIEWED_PARTS}


def check_headers(names: Iterable[str], problems: Problems) -> None:
    for name in names:
        if name.lower().startswith("mcp-") or name.lower() == "accept":
            message = _("Puente Studio maneja el header %(name)s.") % {"name": name}
            problems.add(f"settings.headers.{shorten(name)}", "reserved", message)
