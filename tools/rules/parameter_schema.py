"""What clean settings imply: the schema that the model sees, and where arguments travel."""

import re
from collections.abc import Mapping
from typing import Any

from tools.rules.urls import path_parameter_names

Schema = dict[str, Any]

_DATE_HINT = "ISO 8601: YYYY-MM-DD, or YYYY-MM-DDThh:mm:ss when a time is needed."


def body_format(settings: Mapping[str, Any]) -> str | None:
    """`json`, `form`, `multipart`, or None when the request has no body. A DELETE has one only if it asks for it."""
    if settings["method"] == "GET" or settings.get("bodyFormat") == "none":
        return None
    bare_delete = settings["method"] == "DELETE" and "bodyTemplate" not in settings
    return settings.get("bodyFormat") or (None if bare_delete else "json")


def writes(settings: Mapping[str, Any]) -> bool:
    return settings["method"] != "GET" and not settings.get("readOnly")


def parameter_names(settings: Mapping[str, Any]) -> list[str]:
    """The model's and the bound ones."""
    bound = (row["name"] for row in settings.get("boundParameters", []))
    return list(dict.fromkeys([*declared_schema(settings).get("properties", {}), *bound]))


def declared_schema(settings: Mapping[str, Any]) -> Schema:
    """The parameters as JSON Schema, whichever way they were written."""
    if "jsonSchema" in settings:
        return {key: value for key, value in settings["jsonSchema"].items() if key not in ("$schema", "$id")}
    rows = settings.get("parameters", [])
    schema: Schema = {"type": "object", "properties": {row["name"]: _structured_property(row) for row in rows}}
    if required := [row["name"] for row in rows if row["required"]]:
        schema["required"] = required
    return schema


def model_schema(settings: Mapping[str, Any]) -> Schema:
    """The declared schema without the bound parameters, and with the path's parameters required."""
    schema = declared_schema(settings)
    bound = {row["name"] for row in settings.get("boundParameters", [])}
    schema["properties"] = {name: rule for name, rule in schema.get("properties", {}).items() if name not in bound}
    wanted = dict.fromkeys([*schema.pop("required", []), *path_parameter_names(settings["endpointUrl"])])
    if required := [name for name in wanted if name not in bound]:
        schema["required"] = required
    return schema


def _structured_property(row: Mapping[str, Any]) -> Schema:
    is_array = row["type"] == "array"
    value_type = (
        row.get("itemType", "string" if "enum" in row or "pattern" in row else None) if is_array else row["type"]
    )
    value: Schema = {"type": "string", "format": "date"} if value_type == "date" else {"type": value_type}
    if "enum" in row:
        value["enum"] = row["enum"]
    if "pattern" in row:
        value["pattern"] = _anchored(row["pattern"])
    value |= {name: row[name] for name in ("minimum", "maximum") if name in row}
    schema = {"type": "array", "items": value if value_type else {}} if is_array else value
    if description := f"{row['description']} {_DATE_HINT if value_type == 'date' else ''}".strip():
        schema["description"] = description
    return schema


def _anchored(pattern: str) -> str:
    """A structured pattern describes the whole value, while JSON Schema's may match any part of it."""
    plainly_whole = pattern[0] == "^" and pattern[-1] == "$" and not re.search(r"\||\(\?|\\\$$|^\^[*?{]", pattern)
    return pattern if plainly_whole else f"^(?:{pattern})$"
