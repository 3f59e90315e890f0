"""The exported document: what it holds, and reading one whose shape may be wrong. The services judge the values."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from agents.limits import MAX_LOADED_TOOLS
from tools.actions.limits import MAX_ACTIONS
from tools.importers.limits import MAX_DOCUMENT_BYTES, MEGABYTE
from tools.integrations.models import Provider
from tools.limits import MAX_URL_CHARS
from tools.models import CredentialKind
from tools.rules.basics import (
    clean_boolean,
    clean_choice,
    clean_list,
    clean_object,
    clean_text,
    refuse_unknown_keys,
    shorten,
)
from tools.services import CREDENTIAL_OUTLINE
from workspaces.contacts.services import MAX_PROPERTIES
from workspaces.validation import Problems, refusal, require_text

FORMAT = "puente-studio-agent"
# Raise it when the document gains anything that an earlier release would refuse, such as a field or a tool setting.
VERSION = 1

AGENT_FIELDS = (
    "name",
    "prompt",
    "model",
    "fallback_model",
    "fallback_message",
    "handoff",
    "handoff_on_failure",
    "handoff_message",
    "return_after_minutes",
    "reads_contact",
    "writes_contact",
)
TOOL_FIELDS = ("type", "name", "function_name", "description", "enabled", "settings")
PROPERTY_FIELDS = ("codename", "label", "type")
ACTION_FIELDS = ("name", "codename", "when_value", "ignore_case", "url", "headers", "enabled")

_PARTS = ("agent", "tools", "properties", "actions", "needs")

Values = dict[str, Any]


@dataclass(frozen=True)
class Document:
    """Each part has the names that its service takes."""

    agent: Values
    tools: list[Values]
    """Also with `credential`, the outline of the one that the tool had."""
    properties: list[Values]
    actions: list[Values]
    """Also with `signature_checked`, which says that somebody has taken the action's signing secret."""
    needs: Values
    """`integrations`, and `model_key`, which says that the original did not run on the simulator."""

    def as_json(self) -> Values:
        tools = [tool | {"credential": tool["credential"] and _with_keys(tool["credential"])} for tool in self.tools]
        return {
            "format": FORMAT,
            "version": VERSION,
            "agent": _with_keys(self.agent),
            "tools": [_with_keys(tool) for tool in tools],
            "properties": [_with_keys(each) for each in self.properties],
            "actions": [_with_keys(action) for action in self.actions],
            "needs": _with_keys(self.needs),
        }


def key_of(name: str) -> str:
    """A field's name as the document and the API spell it."""
    first, *others = name.split("_")
    return first + "".join(map(str.capitalize, others))


def parse_file(content: bytes) -> Any:
    """Editors add a byte order mark, or save as UTF-16. `json` tells those from the bytes."""
    if len(content) > MAX_DOCUMENT_BYTES:
        _refuse("too_large", _("El archivo pesa más de %(limit)s MB.") % {"limit": MAX_DOCUMENT_BYTES // MEGABYTE})
    try:
        # `int` refuses NaN and Infinity, which are not JSON.
        return json.loads(content, parse_constant=int)
    except UnicodeDecodeError:
        _refuse("invalid_json", _("El archivo no es texto UTF-8. Guárdalo con esa codificación."))
    except json.JSONDecodeError as error:
        message = _("El archivo está dañado o incompleto: el JSON falla en la línea %(line)s, columna %(column)s.")
        _refuse("invalid_json", message % {"line": error.lineno, "column": error.colno})
    except (ValueError, RecursionError):
        _refuse("invalid_json", _("El archivo está dañado: no es un JSON que se pueda leer."))


def read_document(data: Any) -> Document:
    _check_format(data)
    problems = Problems()
    for key in [key for key in data if key not in ("format", "version", *_PARTS)][:20]:
        problems.add(shorten(key), "unknown", _("Esta opción no existe."))
    _require(data, _PARTS, "", problems)
    problems.raise_if_any()
    document = Document(
        agent=_values(data["agent"], "agent", AGENT_FIELDS, ("name", "prompt"), problems),
        tools=[_tool(*entry, problems) for entry in _entries(data, "tools", MAX_LOADED_TOOLS, problems)],
        properties=[
            _values(*entry, PROPERTY_FIELDS, PROPERTY_FIELDS, problems)
            for entry in _entries(data, "properties", MAX_PROPERTIES, problems)
        ],
        actions=[_action(*entry, problems) for entry in _entries(data, "actions", MAX_ACTIONS, problems)],
        needs=_needs(data["needs"], problems),
    )
    _refuse_repeats(document.tools, "tools", "function_name", problems)
    _refuse_repeats(document.properties, "properties", "codename", problems)
    problems.raise_if_any()
    return document


def _check_format(data: Any) -> None:
    if not isinstance(data, Mapping) or data.get("format") != FORMAT:
        raise refusal("format", "invalid", _("Este archivo no es un agente exportado de Puente Studio."))
    version = data.get("version")
    if type(version) is not int or version < 1:
        raise refusal("version", "invalid", _("El archivo está dañado: no dice la versión de su formato."))
    if version > VERSION:
        message = _(
            "El archivo viene de una versión más nueva de Puente Studio, y esta solo lee hasta el formato "
            "%(version)s. Hay que actualizar esta instalación para importarlo."
        )
        raise refusal("version", "newer_version", message % {"version": VERSION})


def _tool(entry: Any, path: str, problems: Problems) -> Values:
    required = ("name", "function_name", "description", "settings")
    tool: Values = {"enabled": True, "credential": None}
    tool |= _values(entry, path, (*TOOL_FIELDS, "credential"), required, problems)
    with problems.at(f"{path}.enabled"):
        clean_boolean(tool["enabled"])
    with problems.at(f"{path}.settings"):
        clean_object(tool.get("settings", {}))
    if tool["credential"] is not None:
        outline = _values(tool["credential"], f"{path}.credential", CREDENTIAL_OUTLINE, ("name",), problems)
        with problems.at(f"{path}.credential"):
            tool["credential"] = {name: clean_text(value, MAX_URL_CHARS) for name, value in outline.items()}
            if "kind" in outline:
                tool["credential"]["kind"] = clean_choice(outline["kind"], CredentialKind.values)
            if tool["credential"].get("name") == "":
                raise ValidationError(_("Falta el nombre de la credencial."), code="required")
    return tool


def _action(entry: Any, path: str, problems: Problems) -> Values:
    action = _values(entry, path, (*ACTION_FIELDS, "signature_checked"), ("name", "codename", "url"), problems)
    for name, default in (("enabled", True), ("signature_checked", False)):
        with problems.at(f"{path}.{key_of(name)}"):
            clean_boolean(action.setdefault(name, default))
    return action


def _needs(entry: Any, problems: Problems) -> Values:
    needs = {"integrations": [], "model_key": False}
    needs |= _values(entry, "needs", needs, (), problems)
    with problems.at("needs.modelKey"):
        clean_boolean(needs["model_key"])
    with problems.at("needs.integrations"):
        providers = clean_list(needs["integrations"], len(Provider))
        needs["integrations"] = sorted({clean_choice(provider, Provider.values) for provider in providers})
    return needs


def _entries(data: Mapping[str, Any], part: str, limit: int, problems: Problems) -> list[tuple[Any, str]]:
    with problems.at(part):
        return [(entry, f"{part}.{index}") for index, entry in enumerate(clean_list(data[part], limit))]
    return []


def _values(entry: Any, path: str, names: Collection[str], required: Collection[str], problems: Problems) -> Values:
    keys = {key_of(name): name for name in names}
    with problems.at(path):
        refuse_unknown_keys(clean_object(entry), keys, path, problems)
        _require(entry, [key_of(name) for name in required], f"{path}.", problems)
        # What a copy is matched by must be text before any service sees it.
        for key in {"name", "prompt", "functionName", "description", "codename", "url", "type"}.intersection(entry):
            with problems.at(f"{path}.{key}"):
                require_text(entry[key])
        return {keys[key]: value for key, value in entry.items() if key in keys}
    return {}


def _require(entry: Mapping[str, Any], keys: Collection[str], prefix: str, problems: Problems) -> None:
    for key in keys:
        if key not in entry:
            problems.add(prefix + key, "required", _("Falta en el archivo."))


def _refuse_repeats(entries: list[Values], part: str, name: str, problems: Problems) -> None:
    names = [entry.get(name) for entry in entries]
    for index, each in enumerate(names):
        if each and each in names[:index]:
            problems.add(f"{part}.{index}.{key_of(name)}", "duplicate", _("Está repetido en el archivo."))


def _with_keys(values: Mapping[str, Any]) -> Values:
    return {key_of(name): value for name, value in values.items()}


def _refuse(code: str, message: str) -> NoReturn:
    raise refusal(NON_FIELD_ERRORS, code, message) from None
