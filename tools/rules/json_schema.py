"""A JSON Schema that every provider accepts and that we can check offline, in bounded time."""

import json
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any
from urllib.parse import unquote

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from jsonschema import Draft202012Validator, FormatChecker, SchemaError

from tools import bounded_json
from tools.limits import MAX_JSON_BYTES, MAX_JSON_DEPTH, MAX_PARAMETERS, MAX_SCHEMA_RULES
from tools.rules import schema_wording
from tools.rules.basics import shorten
from tools.rules.names import validate_parameter_name
from tools.schema_validation import compile_pattern
from workspaces.text import tidy

Schema = dict[str, Any]

_MAX_SLIPS = 5
_REFUSED_AT_ROOT = ("anyOf", "oneOf", "allOf", "enum", "const", "not", "$ref")
# These would run a backtracking regular expression, or change where references point.
_REFUSED_ANYWHERE = ("patternProperties", "$dynamicRef", "$recursiveRef")
_REFUSED_BELOW_ROOT = ("$schema", "$id")

_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
_BY_NAME = ("properties", "$defs", "definitions", "dependentSchemas", "dependencies")
_SUBSCHEMAS = {
    *_SAME_VALUE,
    *_BY_NAME,
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames", "contentSchema"),
    *("unevaluatedItems", "unevaluatedProperties"),
}


def clean_json_schema(value: Any) -> Schema:
    """`value` is the schema, or its text as typed."""
    if isinstance(value, str) and not tidy(value):
        raise ValidationError(_("Escribe el esquema. Si no hay parámetros, elige Estructurado."), code="required")
    schema = parse_typed_json(value) if isinstance(value, str) else within_limits(value)
    _check_root(schema)
    nodes = dict(_walk("#", schema))
    _check_name_lists(nodes)
    try:
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(formats=()))
    except SchemaError as error:
        raise ValidationError(schema_wording.explain(error), code="invalid_schema") from None
    if len(schema.get("properties", {})) > MAX_PARAMETERS:
        raise ValidationError(_("Se admiten hasta %(limit)s parámetros.") % {"limit": MAX_PARAMETERS}, code="too_many")
    for pointer, node in nodes.items():
        if isinstance(node, dict):
            _check_node(pointer, node)
    _check_references(nodes)
    return schema


def schema_slips(schema: Schema) -> list[str]:
    """What is valid JSON Schema but cannot be what was meant. Studio's form refuses it, and the API never did."""
    nodes = {pointer: node for pointer, node in _walk("#", schema) if isinstance(node, dict)}
    # In a branch such as `anyOf`, the required names may be declared in any other part.
    declared = {name for node in nodes.values() for name in node.get("properties", {})}
    branches = {child for at, node in nodes.items() for key, child, _node in _children(at, node) if key in _SAME_VALUE}

    def slips() -> Iterator[str]:
        for pointer, node in nodes.items():
            yield from schema_wording.misspelt_keywords(pointer, node)
            if node.get("properties") and not isinstance(node.get("additionalProperties"), dict):
                is_combined = pointer in branches or node.keys() & {"$ref", *_SAME_VALUE}
                yield from schema_wording.undeclared_names(
                    pointer, node, declared if is_combined else node["properties"]
                )

    return list(islice(slips(), _MAX_SLIPS))


def parse_typed_json(text: str) -> Any:
    try:
        return bounded_json.load(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        message = _("El JSON no es válido en la línea %(line)s, columna %(column)s.")
        message %= {"line": error.lineno, "column": error.colno}
        raise ValidationError(f"{message} {_syntax_hint(error)}".strip(), code="invalid_json") from None
    except ValueError as error:
        raise _limit_refusal(error) from None


def within_limits(value: Any) -> Any:
    try:
        bounded_json.check(value)
    except (ValueError, TypeError) as error:
        raise _limit_refusal(error) from None
    return value


def _limit_refusal(error: Exception) -> ValidationError:
    if isinstance(error, bounded_json.TooLarge):
        return ValidationError(_("Admite hasta %(limit)s KB.") % {"limit": MAX_JSON_BYTES // 1024}, code="too_large")
    if isinstance(error, bounded_json.TooDeep):
        return ValidationError(_("Admite hasta %(limit)s niveles.") % {"limit": MAX_JSON_DEPTH}, code="too_deep")
    return ValidationError(_("Contiene un valor que JSON no admite, como NaN."), code="invalid_json")


def _syntax_hint(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith(("“", "”", "‘", "’", "'")):
        return _("Usa comillas rectas dobles.")
    if rest.startswith("`"):
        return _("Quita las líneas con ```.")
    if rest.startswith(("//", "/*", "#")):
        return _("JSON no admite comentarios.")
    # Python 3.13 points at the comma, and earlier releases at the bracket after it.
    if (before.endswith(",") and rest.startswith(("}", "]"))) or "trailing comma" in error.msg:
        return _("Sobra una coma antes del cierre.")
    return ""


def _check_root(schema: Any) -> None:
    if part := _schema_part_of_definition(schema):
        message = _("Esto es la definición completa de una función. Deja aquí solo el contenido de «%(part)s».")
        raise ValidationError(message % {"part": part}, code="whole_definition")
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise ValidationError(_('El esquema debe ser un objeto con "type": "object".'), code="root_not_object")
    for keyword in _REFUSED_AT_ROOT:
        if keyword in schema:
            message = _("Los modelos no aceptan «%(keyword)s» en la raíz del esquema. Úsalo dentro de una propiedad.")
            raise ValidationError(message % {"keyword": keyword}, code="root_keyword")


def _schema_part_of_definition(value: Any) -> str | None:
    definition = value[0] if isinstance(value, list) and value else value
    if not isinstance(definition, dict) or "properties" in definition:
        return None
    if isinstance(definition.get("function"), dict):
        return "function.parameters"
    return next((key for key in ("parameters", "input_schema", "inputSchema") if key in definition), None)


def _children(pointer: str, node: Schema) -> Iterator[tuple[str, str, Any]]:
    for keyword, value in node.items():
        if keyword in _BY_NAME and isinstance(value, dict):
            for name, child in value.items():
                yield keyword, f"{pointer}/{keyword}/{name.replace('~', '~0').replace('/', '~1')}", child
        elif keyword in _SUBSCHEMAS and isinstance(value, list):
            for index, child in enumerate(value):
                yield keyword, f"{pointer}/{keyword}/{index}", child
        elif keyword in _SUBSCHEMAS:
            yield keyword, f"{pointer}/{keyword}", value


def _walk(pointer: str, node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict | bool):
        yield pointer, node
    if isinstance(node, dict):
        for _keyword, child_pointer, child in _children(pointer, node):
            yield from _walk(child_pointer, child)


def _check_name_lists(nodes: dict[str, Any]) -> None:
    """Comes first, because jsonschema looks for repeats in these pair by pair unless they hold only text."""
    for pointer, node in nodes.items():
        if not isinstance(node, dict):
            continue
        by_name = [node.get("dependencies"), node.get("dependentRequired")]
        lists = [node.get("type"), node.get("required")]
        lists += [names for table in by_name if isinstance(table, dict) for names in table.values()]
        if any(not isinstance(name, str) for names in lists if isinstance(names, list) for name in names):
            message = _("En %(place)s hay una lista de tipos o de nombres con algo que no es un texto entre comillas.")
            raise ValidationError(message % {"place": shorten(pointer)}, code="invalid_schema")


def _check_node(pointer: str, node: Schema) -> None:
    place = {"place": shorten(pointer)}
    for keyword in _REFUSED_ANYWHERE + (() if pointer == "#" else _REFUSED_BELOW_ROOT):
        if keyword in node:
            message = _("No se admite «%(keyword)s» en %(place)s.") % {"keyword": keyword, **place}
            raise ValidationError(message, code="unsupported_keyword")
    types = node.get("type", [])
    if "array" in ([types] if isinstance(types, str) else types) and "items" not in node:
        message = _("Los modelos no aceptan un array sin «items». Falta en %(place)s.") % place
        raise ValidationError(message, code="array_without_items")
    for name in node.get("properties", {}):
        validate_parameter_name(name)
    if "pattern" in node and compile_pattern(node["pattern"]) is None:
        message = _(
            "No se admite la expresión regular de %(place)s. Usa sintaxis RE2, sin lookahead ni referencias a grupos."
        )
        raise ValidationError(message % place, code="invalid_pattern")


def _check_references(nodes: dict[str, Any]) -> None:
    applies_to_same_value: dict[str, list[str]] = {}
    for pointer, node in nodes.items():
        if not isinstance(node, dict):
            continue
        targets = [child for keyword, child, _node in _children(pointer, node) if keyword in _SAME_VALUE]
        if "$ref" in node:
            if unquote(node["$ref"]) not in nodes:
                message = _("«%(reference)s» debe señalar una parte de este mismo esquema, como #/$defs/direccion.")
                raise ValidationError(message % {"reference": shorten(node["$ref"])}, code="invalid_reference")
            targets.append(unquote(node["$ref"]))
        applies_to_same_value[pointer] = targets
    try:
        inner_first = list(TopologicalSorter(applies_to_same_value).static_order())
    except CycleError:
        raise ValidationError(
            _("Hay referencias $ref que forman un ciclo sin fin."), code="invalid_reference"
        ) from None
    rules: dict[str, int] = {}
    for pointer in inner_first:
        rules[pointer] = 1 + sum(rules[target] for target in applies_to_same_value.get(pointer, []))
        if rules[pointer] > MAX_SCHEMA_RULES:
            message = _("En %(place)s se aplican más de %(limit)s reglas a un mismo valor. Repite menos los $ref.")
            message %= {"place": shorten(pointer), "limit": MAX_SCHEMA_RULES}
            raise ValidationError(message, code="schema_too_costly")
