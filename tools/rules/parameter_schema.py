"""What clean settings imply: the schema that the model sees, and where arguments travel."""

from collections.abc import Mapping
from typing import Any

from tools.rules.urls import path_parameter_names

Schema = dict[str, Any]

_DATE_HINT = "ISO 8601: YYYY-MM-DD, or YYYY-MM-DDThh:mm:ss when a time is needed."


def body_format(settings: Mapping[str, Any]) -> str | None:
    """`json`, `form`, or None when the request has no body. A DELETE has one only if a format is chosen."""
    if settings["method"] == "GET":
        return None
    return settings.get("bodyFormat") or (None if settings["method"] == "DELETE" else "json")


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
    value_type = row.get("itemType", "string" if "enum" in row else None) if is_array else row["type"]
    value: Schema = {"type": "string", "format": "date"} if value_type == "date" else {"type": value_type}
    if "enum" in row:
        value["enum"] = row["enum"]
    schema = {"type": "array", "items": value if value_type else {}} if is_array else value
    if description := f"{row['description']} {_DATE_HINT if value_type == 'date' else ''}".strip():
        schema["description"] = description
    return schema
