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
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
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
    schema = _schema_of([dict(examples)], notes, hidden=False)
    required = [name for name, value in examples.items() if value not in (None, "", [], {})]
    if all(map(_fits_a_row, schema["properties"].values())):
        return {"parameters": [_row(name, rule, name in required) for name, rule in schema["properties"].items()]}
    return {"jsonSchema": schema | ({"required": required} if required else {}) | {"additionalProperties": False}}


def refused_name_note(name: str) -> str:
    message = _("No se importó el campo «%(name)s»: los modelos no aceptan ese nombre.")
    return message % {"name": shorten(name)}


def _schema_of(examples: list[Any], notes: list[str], *, hidden: bool) -> Schema:
    """A schema that all of these values satisfy."""
    values = [value for value in examples if value is not None]
    if len({_JSON_TYPES[type(value)] for value in values}) != 1:
        return {}
    first, kind = values[0], _JSON_TYPES[type(values[0])]
    schema: Schema = {"type": kind if len(values) == len(examples) else [kind, "null"]}
    if kind == "object":
        return schema | {"properties": _properties_of(values, notes, hidden=hidden)}
    if kind == "array":
        return schema | {"items": _schema_of([item for value in values for item in value], notes, hidden=hidden)}
    if kind == "string" and {_date_format(value) for value in values} in ({"date"}, {"date-time"}):
        schema["format"] = _date_format(first)
    shown = first.strip() if kind == "string" else bounded_json.compact(first)
    if not hidden and kind != "boolean" and _is_fit_to_show(shown):
        schema["description"] = _("Ejemplo: %(value)s") % {"value": shown}
    return schema


def _properties_of(objects: list[dict[str, Any]], notes: list[str], *, hidden: bool) -> dict[str, Schema]:
    fields: dict[str, list[Any]] = {}
    for example in objects:
        for name, value in example.items():
            fields.setdefault(name, []).append(value)
    properties = {}
    for name, values in fields.items():
        if models_accept(name):
            properties[name] = _schema_of(values, notes, hidden=hidden or names_a_key(name))
        else:
            notes.append(refused_name_note(name))
    return properties


def _date_format(text: str) -> str | None:
    with suppress(ValueError):
        if _ISO_DATE.fullmatch(text) and datetime.fromisoformat(text):
            return "date-time" if "T" in text else "date"
    return None


def _is_fit_to_show(text: str) -> bool:
    return 0 < len(text) <= _MAX_EXAMPLE_CHARS and is_storable(text) and not (is_opaque(text) or BLANK.search(text))


def _fits_a_row(schema: Schema) -> bool:
    value = schema.get("items", schema)
    return not value.get("properties") and "items" not in value and not isinstance(value.get("type"), list)


def _row(name: str, schema: Schema, required: bool) -> dict[str, Any]:
    value = schema.get("items", schema)
    value_type = "date" if "format" in value else value.get("type")
    row = {
        "name": name,
        "type": value_type or "string",
        "description": value.get("description", ""),
        "required": required,
    }
    if "items" in schema:
        row |= {"type": "array"} | ({"itemType": value_type} if value_type else {})
    return row
