"""Parameters typed from an example's values."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from tools import bounded_json
from tools.importers.curl.shell import BLANK
from tools.importers.drafts import models_accept
from tools.importers.keys import is_opaque, names_a_key
from tools.rules.basics import shorten
from tools.shape import Schema
from workspaces.text import is_storable

_MAX_EXAMPLE_CHARS = 60
# Only what a number gives back digit for digit: not `00123`, `1.10` or a phone.
_NUMBER = re.compile(r"-?[1-9][0-9]{0,8}(\.[0-9]{0,5}[1-9])?|0(\.[0-9]{0,3}[1-9])?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")


def value_of_text(text: str) -> Any:
    """What a query or form value stands for. A tool sends objects and lists there as JSON."""
    if text in ("true", "false") or _NUMBER.fullmatch(text) or text.startswith(("{", "[")):
        with suppress(ValueError):
            return bounded_json.load(text)
    return text


def parameter_settings(examples: Mapping[str, Any], notes: list[str]) -> dict[str, Any]:
    """Estructurado where it can say everything; JSON Schema where the model needs to see nested fields."""
    schema = _schema_of(dict(examples), notes, hidden=False)
    required = [name for name, value in examples.items() if value not in (None, "", [], {})]
    if all(map(_fits_a_row, schema["properties"].values())):
        return {"parameters": [_row(name, rule, name in required) for name, rule in schema["properties"].items()]}
    return {"jsonSchema": schema | ({"required": required} if required else {}) | {"additionalProperties": False}}


def refused_name_note(name: str) -> str:
    message = _("No se importó el campo «%(name)s»: los modelos no aceptan ese nombre.")
    return message % {"name": shorten(name)}


def _schema_of(value: Any, notes: list[str], *, hidden: bool) -> Schema:
    if isinstance(value, dict):
        properties = {}
        for name, item in value.items():
            if models_accept(name):
                properties[name] = _schema_of(item, notes, hidden=hidden or names_a_key(name))
            else:
                notes.append(refused_name_note(name))
        return {"type": "object", "properties": properties}
    if isinstance(value, list):
        return {"type": "array", "items": _schema_of_items(value, notes, hidden=hidden)}
    schema: Schema = {"type": _scalar_type(value)}
    if isinstance(value, str) and _is_date(value):
        schema["format"] = "date-time" if "T" in value else "date"
    shown = value.strip() if isinstance(value, str) else bounded_json.compact(value)
    if not hidden and value is not None and not isinstance(value, bool) and _is_fit_to_show(shown):
        schema["description"] = _("Ejemplo: %(value)s") % {"value": shown}
    return schema


def _schema_of_items(items: list[Any], notes: list[str], *, hidden: bool) -> Schema:
    items = [item for item in items if item is not None]
    if items and all(isinstance(item, dict) for item in items):
        merged = {name: value for item in items for name, value in item.items() if value is not None}
        return _schema_of(items[0] | merged, notes, hidden=hidden)
    kinds = {type(item) if isinstance(item, list | dict) else _scalar_type(item) for item in items}
    return _schema_of(items[0], notes, hidden=hidden) if len(kinds) == 1 else {}


def _scalar_type(value: Any) -> str:
    return "boolean" if isinstance(value, bool) else "number" if isinstance(value, int | float) else "string"


def _is_date(text: str) -> bool:
    try:
        return bool(_ISO_DATE.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def _is_fit_to_show(text: str) -> bool:
    return 0 < len(text) <= _MAX_EXAMPLE_CHARS and is_storable(text) and not (is_opaque(text) or BLANK.search(text))


def _fits_a_row(schema: Schema) -> bool:
    value = schema.get("items", schema)
    return not value.get("properties") and value.get("type") != "array"


def _row(name: str, schema: Schema, required: bool) -> dict[str, Any]:
    value = schema.get("items", schema)
    value_type = "date" if "format" in value else value.get("type")
    row = {"name": name, "type": value_type, "description": value.get("description", ""), "required": required}
    if "items" in schema:
        row |= {"type": "array"} | ({"itemType": value_type} if value_type else {})
    return row
