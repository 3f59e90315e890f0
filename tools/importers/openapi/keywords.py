"""The keywords of a schema that hold plain values, checked and combined across the parts of an `allOf`."""

import math
from typing import Any

from django.utils.translation import gettext as _

from tools import bounded_json
from tools.importers.drafts import file_upload, prose
from tools.importers.keys import is_opaque
from tools.importers.openapi.document import Document, Node, is_true, malformed, scalar_text
from tools.importers.openapi.parsing import plain_scalar
from tools.limits import MAX_DESCRIPTION_CHARS, MAX_JSON_BYTES
from tools.rules.basics import shorten
from tools.rules.parameter_schema import Schema
from tools.schema_validation import compile_pattern
from workspaces.text import is_storable

_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_MAX_EXAMPLE_CHARS = 80
_MAX_NUMBER_CHARS = 400
# Compiling one takes as long as reading a dozen objects.
_PATTERN_NODES = 12


def plain_keywords(parts: list[Node], document: Document, notes: list[str], *, private: bool) -> Schema:
    """A `private` field, a key or a person's data, keeps neither its example nor its default."""
    private = private or any(part.get("format") in ("password", "email") for part in parts)
    schema: Schema = {}
    if types := _types(parts, document):
        schema["type"] = types[0] if len(types) == 1 else types
    if (choices := _choices(parts, types, document)) is not None:
        schema["enum"] = choices
    for part in parts:
        _add_limits(schema, part, notes)
        if format_name := prose(part.get("format"), 40):
            schema.setdefault("format", format_name)
        if is_true(part.get("uniqueItems")):
            schema["uniqueItems"] = True
        if "pattern" in part:
            _add_pattern(schema, document.text(part["pattern"]), document, notes)
        default = "" if private and isinstance(part.get("default"), str) else document.text(part.get("default"))
        if default:
            schema.setdefault("default", default if "string" in types else _plain(part["default"], document))
    if schema.get("format") == "binary":
        raise file_upload()
    if description := describe(parts, private=private):
        document.spend(len(description), nodes=0)
        schema["description"] = description
    return schema


def describe(parts: list[Node], *, private: bool) -> str:
    text = next(filter(None, (prose(part.get("description"), MAX_DESCRIPTION_CHARS) for part in parts)), "")
    example = next(filter(None, map(example_of, parts)), "")
    # A made-up id teaches the model nothing, and it might send it.
    if not private and 0 < len(example) <= _MAX_EXAMPLE_CHARS and not is_opaque(example) and "@" not in example:
        text += f" (Example: {prose(example, _MAX_EXAMPLE_CHARS)})"
    return text.strip()


def example_of(node: Node) -> str:
    examples = node.get("examples")
    example = node.get("example", examples[0] if isinstance(examples, list) and examples else None)
    return "" if isinstance(example, bool) else scalar_text(example)


def unchecked_rule_note(keyword: str) -> str:
    return _("La regla «%(keyword)s» no se comprueba antes de enviar; lo hará tu API.") % {"keyword": keyword}


def _types(parts: list[Node], document: Document) -> list[str]:
    allowed: set[str] | None = None
    for part in parts:
        if (written := part.get("type")) is None:
            continue
        # YAML reads the `null` of `type: [string, null]` as a value.
        listed = document.sequence(written, "type") if isinstance(written, list) else [written]
        names = {"null" if name is None else document.text(name).lower() for name in listed}
        if "file" in names:
            raise file_upload()
        # A type that JSON Schema lacks, such as `date`, leaves the value for the API to judge.
        if not names or not names.issubset(_TYPES):
            continue
        names |= {"null"} if is_true(part.get("nullable")) else set()
        names |= {"integer"} if "number" in names else set()
        allowed = names if allowed is None else allowed & names
    if allowed is None:
        implied = {"object": "properties", "array": "items"}
        return [name for name, keyword in implied.items() if any(keyword in part for part in parts)][:1]
    # Parts that contradict each other leave no type, and so the value is for the API to judge.
    return [name for name in _TYPES if name in allowed and not (name == "integer" and "number" in allowed)]


def _choices(parts: list[Node], types: list[str], document: Document) -> list[Any] | None:
    choices: dict[str, Any] | None = None
    for part in parts:
        written = [part["const"]] if "const" in part else document.sequence(part.get("enum"), "enum")
        if not written:
            continue
        # `enum: [1, 2]` under `type: string` is YAML's doing.
        as_text = types in (["string"], ["string", "null"])
        values = [_plain(scalar_text(value) or value if as_text else value, document) for value in written]
        keyed = {bounded_json.compact(value): value for value in values}
        choices = keyed if choices is None else {key: value for key, value in choices.items() if key in keyed}
    return list(choices.values()) if choices else None


def _plain(value: Any, document: Document) -> Any:
    try:
        bounded_json.check(value)
    except ValueError:
        document.spend(MAX_JSON_BYTES if isinstance(value, dict | list | str) else 0)
        raise malformed("enum / default") from None
    document.spend(len(bounded_json.compact(value)), nodes=0)
    return float(value) if isinstance(value, float) else value


def _add_limits(schema: Schema, part: Node, notes: list[str]) -> None:
    for keyword in (*_COUNTS, *_BOUNDS):
        if (value := part.get(keyword)) is None:
            continue
        if isinstance(value, str):
            value = plain_scalar(value[:_MAX_NUMBER_CHARS].strip())
        if isinstance(value, bool):
            continue
        if not _is_valid_limit(keyword, value):
            notes.append(unchecked_rule_note(keyword))
            continue
        value = value if isinstance(value, int) else int(value) if keyword in _COUNTS else float(value)
        # OpenAPI 3.0 marks a bound as exclusive with a flag beside it.
        if keyword in ("minimum", "maximum") and is_true(part.get(f"exclusive{keyword.title()}")):
            keyword = f"exclusive{keyword.title()}"
        strictest = min if "max" in keyword.lower() else max
        schema[keyword] = strictest(value, schema.get(keyword, value))


def _is_valid_limit(keyword: str, value: Any) -> bool:
    if not isinstance(value, int | float) or not abs(value) < math.inf:
        return False
    return value >= 0 and not value % 1 if keyword in _COUNTS else keyword != "multipleOf" or value > 0


def _add_pattern(schema: Schema, pattern: str, document: Document, notes: list[str]) -> None:
    document.spend(nodes=_PATTERN_NODES)
    if not is_storable(pattern) or compile_pattern(pattern) is None or schema.setdefault("pattern", pattern) != pattern:
        message = _("El patrón %(pattern)s no se comprueba antes de enviar; lo hará tu API.")
        notes.append(message % {"pattern": shorten(pattern)})
