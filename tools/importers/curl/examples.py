"""Parameters typed from an example's values.

A copied request often holds a real customer's data, and the model reads descriptions in every customer's chat. So a
description gives the value's layout, and the value itself only for a setting such as `currency`.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from tools import bounded_json
from tools.importers.curl.template import ONE_WORD
from tools.importers.keys import is_opaque, names_something_private
from tools.rules.parameter_schema import Schema
from workspaces.text import snake_case

_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
# Only what a number gives back digit for digit: not `00123`, `1.10` or a phone.
_NUMBER = re.compile(r"-?[1-9][0-9]{0,8}(\.[0-9]{0,5}[1-9])?|0(\.[0-9]{0,3}[1-9])?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")
_SETTING_NAME = re.compile(
    r"action|accion|currency(_id)?|moneda|sort(_by)?|order_by|format|formato|lang|language|locale|idioma|limit"
    r"|per_page|page_size|status|type|tipo|mode|modo|version|fields|select|messaging_product"
)
_SETTING_VALUE = re.compile(r"[A-Za-z*][A-Za-z_,.*-]{0,39}|v?[0-9]{1,3}(\.[0-9])?")
_LAYOUTS = {
    re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d"): "YYYY-MM-DD HH:MM",
    re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"): "YYYY-MM-DD HH:MM:SS",
    re.compile(r"\d?\d:\d\d"): "HH:MM",
    re.compile(r"\d\d:\d\d:\d\d"): "HH:MM:SS",
    re.compile(r"(1[3-9]|[23]\d)/\d\d/\d{4}"): "DD/MM/YYYY",
    re.compile(r"\d\d/(1[3-9]|[23]\d)/\d{4}"): "MM/DD/YYYY",
    re.compile(r"[^@\s]{1,64}@[\w-]{1,63}\.[\w.-]{2,200}"): "an e-mail address",
    re.compile(r"eq\..+"): "eq.<value>",
}
_DAY_OR_MONTH_FIRST = re.compile(r"(0?[1-9]|1[0-2])[/.-](0?[1-9]|1[0-2])[/.-](\d\d){1,2}\b")
_CODE = re.compile(r"[0-9+][0-9 ()./:+-]{1,29}")


def value_of_text(name: str, text: str) -> Any:
    """What a query or form value stands for. A tool sends objects and lists there as JSON."""
    # The next customer's document or phone may start with a zero.
    if text.isdigit() and names_something_private(name):
        return text
    if text in ("true", "false") or _NUMBER.fullmatch(text) or text.startswith(("{", "[")):
        with suppress(ValueError):
            return bounded_json.load(text)
    return text


def parameter_settings(examples: Mapping[str, Any], words: Collection[str], notes: list[str]) -> dict[str, Any]:
    """Estructurado where it can say everything; JSON Schema where the model needs to see nested fields."""
    schema = _schema_of("", [dict(examples)], notes)
    for name in words:
        schema["properties"][name] = {"type": "string", "pattern": ONE_WORD}
    if examples:
        notes.append(
            _(
                "Los datos del ejemplo no se copiaron, porque pueden ser de un cliente. Describe cada parámetro, y "
                "fija en Solicitud los que no cambian o identifican al cliente."
            )
        )
    required = [name for name, value in examples.items() if value != ""]
    if all(map(_fits_a_row, schema["properties"].values())):
        return {"parameters": [_row(name, rule, name in required) for name, rule in schema["properties"].items()]}
    return {"jsonSchema": schema | ({"required": required} if required else {}) | {"additionalProperties": False}}


def _schema_of(name: str, examples: list[Any], notes: list[str]) -> Schema:
    """A schema that all of these values satisfy."""
    values = [value for value in examples if value is not None]
    if len({_JSON_TYPES[type(value)] for value in values}) != 1:
        return {}
    first, kind = values[0], _JSON_TYPES[type(values[0])]
    schema: Schema = {"type": kind if len(values) == len(examples) else [kind, "null"]}
    if kind == "object":
        return schema | {"properties": _properties_of(values, notes)}
    if kind == "array":
        return schema | {"items": _schema_of(name, [item for value in values for item in value], notes)}
    if kind == "string" and {_date_format(value) for value in values} in ({"date"}, {"date-time"}):
        schema["format"] = _date_format(first)
    if kind == "string" and _DAY_OR_MONTH_FIRST.match(first):
        message = _("La fecha de «%(name)s» no deja ver si va primero el día o el mes. Dilo en su descripción.")
        notes.append(message % {"name": name})
    if kind != "boolean" and (description := _description(name, first)):
        schema["description"] = description
    return schema


def _description(name: str, value: str | float) -> str:
    if _SETTING_NAME.fullmatch(snake_case(name)) and _SETTING_VALUE.fullmatch(str(value)) and not is_opaque(str(value)):
        return f"Example: {value}"
    if not isinstance(value, str):
        return ""
    if written_as := _date_format(value):
        return "Format: YYYY-MM-DD" if written_as == "date" else f"Format: {_timestamp_layout(value)}"
    if layout := next((layout for pattern, layout in _LAYOUTS.items() if pattern.fullmatch(value)), None):
        return f"Format: {layout}"
    return f"Digits, written like {re.sub('[0-9]', '#', value)}" if _CODE.fullmatch(value) else ""


def _timestamp_layout(text: str) -> str:
    zone = "Z, in UTC" if text.endswith("Z") else "±HH:MM" if datetime.fromisoformat(text).tzinfo else ""
    return f"YYYY-MM-DDTHH:MM:SS{zone}"


def _properties_of(objects: list[dict[str, Any]], notes: list[str]) -> dict[str, Schema]:
    fields: dict[str, list[Any]] = {}
    for example in objects:
        for name, value in example.items():
            fields.setdefault(name, []).append(value)
    return {name: _schema_of(name, values, notes) for name, values in fields.items()}


def _date_format(text: str) -> str | None:
    with suppress(ValueError):
        if _ISO_DATE.fullmatch(text) and datetime.fromisoformat(text):
            return "date-time" if "T" in text else "date"
    return None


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
    if "pattern" in schema:
        row["pattern"] = schema["pattern"]
    if "items" in schema:
        row |= {"type": "array"} | ({"itemType": value_type} if value_type else {})
    return row
