"""Mending a model's lossless slips, such as `"3"` for a number. Anything else is left for validation to refuse."""

import re
from typing import Any
from urllib.parse import unquote

from jsonschema import ValidationError
from jsonschema.protocols import Validator

from tools.bounded_json import as_written, parse

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?")
_SPACED_DATE_TIME = re.compile(r"^(\d{4}-\d{2}-\d{2}) (?=\d{2}:\d{2})")
# What tells one kind of object in a union from another.
_SHAPE_KEYWORDS = ("type", "enum", "const", "required", "additionalProperties", "anyOf", "oneOf", None)


def mend(value: Any, schema: Any, root: Validator) -> Any:
    if not isinstance(schema, dict) or _fits(value, schema, root):
        return value
    if not isinstance(value, dict | list):
        return _mend_scalar(value, schema, root)
    if "$ref" in schema:
        value = mend(value, _referenced(schema["$ref"], root.schema), root)
    for part in schema.get("allOf", []):
        value = mend(value, part, root)
    options = [*schema.get("anyOf", []), *schema.get("oneOf", [])]
    # A value that has an option's shape and breaks its limits must not escape them as another option.
    for option in [option for option in options if _has_shape(value, option, root)] or options:
        if _fits(mended := mend(value, option, root), schema, root):
            return mended
    if isinstance(value, dict):
        return _mend_object(value, schema, root)
    leading = schema.get("prefixItems", [])
    rules = [*leading, *[schema.get("items")] * (len(value) - len(leading))]
    return [mend(item, rule, root) for item, rule in zip(value, rules, strict=False)]


def _errors(value: Any, schema: Any, root: Validator) -> list[ValidationError]:
    return list(root.evolve(schema=schema).iter_errors(value))


def _fits(value: Any, schema: Any, root: Validator) -> bool:
    return root.evolve(schema=schema).is_valid(value)


def _has_shape(value: Any, schema: Any, root: Validator) -> bool:
    return all(error.validator not in _SHAPE_KEYWORDS for error in root.evolve(schema=schema).iter_errors(value))


def _mend_scalar(value: Any, schema: dict[str, Any], root: Validator) -> Any:
    """The type changes only if it is the sole fault: `"500"` would pass a maximum of 10 unchecked."""
    if isinstance(value, str) and _fits(joined := _SPACED_DATE_TIME.sub(r"\1T", value), schema, root):
        return joined
    other = _in_other_type(value)
    if other is None or not all(_is_about_type(error, root) for error in _errors(value, schema, root)):
        return value
    # Only its type has to fit, so that `"3"` under a minimum of 5 is refused for being too small.
    return value if any(_is_about_type(error, root) for error in _errors(other, schema, root)) else other


def _is_about_type(error: ValidationError, root: Validator) -> bool:
    value: Any = error.instance
    rule: Any = error.validator_value
    if error.validator in ("anyOf", "oneOf"):
        faults = (_errors(value, option, root) for option in rule if option is not False)
        return all(any(_is_about_type(fault, root) for fault in found) for found in faults)
    if error.validator in ("enum", "const"):
        allowed, other = rule if error.validator == "enum" else [rule], _in_other_type(value)
        is_listed = other is not None and _fits(other, {"enum": allowed}, root)
        return is_listed or _type_of(value) not in map(_type_of, allowed)
    return error.validator == "type"


def _type_of(value: Any) -> type:
    return float if isinstance(value, int | float) and not isinstance(value, bool) else type(value)


def _in_other_type(value: Any) -> Any:
    """A number or a boolean as text, in which the order code `10.10` keeps its zero, and the reverse."""
    if not isinstance(value, str):
        return None if value is None else as_written(value)
    text = value.strip().lower()
    return parse(text) if text in ("true", "false") or _JSON_NUMBER.fullmatch(text) else None


def _mend_object(value: dict[str, Any], schema: dict[str, Any], root: Validator) -> dict[str, Any]:
    mended = {}
    for name, item in value.items():
        rule = schema.get("properties", {}).get(name, schema.get("additionalProperties", True))
        # Models write null for an optional argument that they mean to leave out.
        if item is None and name not in schema.get("required", []) and not _fits(None, rule, root):
            continue
        mended[name] = mend(item, rule, root)
    return mended


def _referenced(reference: str, schema: Any) -> Any:
    for step in unquote(reference).split("/")[1:]:
        schema = schema[int(step) if isinstance(schema, list) else step.replace("~1", "/").replace("~0", "~")]
    return schema
