"""A server's input schema as one that models accept, and the arguments that it wants repeated in headers."""

from typing import Any

from django.core.exceptions import ValidationError

from tools.bounded_json import compact
from tools.rules.json_schema import clean_json_schema, within_limits
from tools.rules.names import validate_parameter_name
from tools.rules.parameter_schema import Schema
from tools.schema_validation import compile_pattern

_HEADER_KEYWORD = "x-mcp-header"
_BY_NAME = ("properties", "$defs", "definitions", "dependentSchemas")
_SUBSCHEMAS = (
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames"),
)
_DROPPED = ("$schema", "$id", "patternProperties", "additionalItems")


def accepted_schema(schema: Any) -> Schema:
    """A rule that we cannot check is left for the server to check. Raises ValidationError if that is not enough."""
    return clean_json_schema(_accepted(within_limits(schema)))


def mirrored_arguments(schema: Any, value: Any) -> dict[str, Any]:
    if not isinstance(schema, dict):
        return {}
    if isinstance(value, dict):
        found = (mirrored_arguments(rule, value.get(name)) for name, rule in schema.get("properties", {}).items())
        return {header: item for each in found for header, item in each.items()}
    header = schema.get(_HEADER_KEYWORD)
    return {header: value} if isinstance(header, str) and isinstance(value, str | int | float) else {}


def without_header_marks(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    plain = {keyword: value for keyword, value in schema.items() if keyword != _HEADER_KEYWORD}
    if "properties" in plain:
        plain["properties"] = {name: without_header_marks(rule) for name, rule in plain["properties"].items()}
    return plain


def _accepted(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_accepted, node))
    if not isinstance(node, dict):
        return node
    schema = {keyword: value for keyword, value in node.items() if keyword not in _DROPPED}
    if "patternProperties" in node:
        schema.pop("additionalProperties", None)
    # A tuple, as draft 7 writes it.
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
    types = schema.get("type")
    if "array" in (types if isinstance(types, list) else [types]):
        schema.setdefault("items", {})
    # Zod's pattern for an e-mail address looks ahead, which RE2 does not.
    if isinstance(schema.get("pattern"), str) and compile_pattern(schema["pattern"]) is None:
        del schema["pattern"]
    for keyword, value in schema.items():
        if keyword in _BY_NAME and isinstance(value, dict):
            schema[keyword] = {name: _accepted(rule) for name, rule in value.items()}
        elif keyword in _SUBSCHEMAS:
            schema[keyword] = _accepted(value)
    if isinstance(schema.get("properties"), dict) and isinstance(schema.get("required", []), list):
        _describe_undeclarable(schema)
    return schema


def _describe_undeclarable(schema: Schema) -> None:
    """Models refuse a schema that declares a name such as `page-size`, but they can write one that is described."""
    required = schema.get("required", [])
    for name in list(schema["properties"]):
        try:
            validate_parameter_name(name)
        except ValidationError:
            need = "Needs" if name in required else "May have"
            sentence = f"{need} the key {compact(name)}: {compact(schema['properties'].pop(name))}."
            schema["description"] = f"{schema.get('description', '')} {sentence}".strip()
            schema.pop("additionalProperties", None)
            if name in required:
                schema["required"] = [other for other in schema["required"] if other != name]
