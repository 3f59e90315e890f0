"""Mending a model's lossless slips, such as `"3"` for a number. Anything else is left for validation to refuse."""

import math
import re
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from jsonschema.protocols import Validator

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?")
_SPACED_DATE_TIME = re.compile(r"^(\d{4}-\d{2}-\d{2}) (?=\d{2}:\d{2})")


class WrittenFloat(float):
    """Remembers its spelling, so that the order code `10.10` does not become the text `10.1`."""

    text: str

    def __new__(cls, text: str) -> "WrittenFloat":
        number = super().__new__(cls, text)
        number.text = text
        return number


def mend(value: Any, schema: Any, root: Validator) -> Any:
    if not isinstance(schema, dict) or _fits(value, schema, root):
        return value
    if "$ref" in schema:
        value = mend(value, _referenced(schema["$ref"], root.schema), root)
    for part in schema.get("allOf", []):
        value = mend(value, part, root)
    for option in (*schema.get("anyOf", []), *schema.get("oneOf", [])):
        if _fits(mended := mend(value, option, root), schema, root):
            return mended
    if isinstance(value, dict):
        return _mend_object(value, schema, root)
    if isinstance(value, list):
        leading = schema.get("prefixItems", [])
        rules = [*leading, *[schema.get("items")] * (len(value) - len(leading))]
        return [mend(item, rule, root) for item, rule in zip(value, rules, strict=False)]
    return next((reading for reading in _other_readings(value) if _fits_scalar(reading, schema, root)), value)


def _fits(value: Any, schema: Any, root: Validator) -> bool:
    return root.evolve(schema=schema).is_valid(value)


def _fits_scalar(value: Any, schema: dict[str, Any], root: Validator) -> bool:
    """Only the type has to fit, so that `"3"` under a minimum of 5 is refused for being too small."""
    kind = {key: schema[key] for key in ("type", "format") if key in schema}
    return _fits(value, kind if "type" in kind else schema, root)


def _mend_object(value: dict[str, Any], schema: dict[str, Any], root: Validator) -> dict[str, Any]:
    mended = {}
    for name, item in value.items():
        rule = schema.get("properties", {}).get(name, schema.get("additionalProperties", True))
        # Models write null for an optional argument that they mean to leave out.
        if item is None and name not in schema.get("required", []) and not _fits(None, rule, root):
            continue
        mended[name] = mend(item, rule, root)
    return mended


def _other_readings(value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, bool):
        return [value, "true" if value else "false"]
    if not isinstance(value, str):
        return [value, getattr(value, "text", str(value))]
    readings: list[Any] = [value, _SPACED_DATE_TIME.sub(r"\1T", value)]
    text = value.strip().lower()
    if text in ("true", "false"):
        readings.append(text == "true")
    elif _JSON_NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        if math.isfinite(number) and Decimal(str(number)) == Decimal(text):
            readings.append(number)
    return readings


def _referenced(reference: str, schema: Any) -> Any:
    for step in unquote(reference).split("/")[1:]:
        schema = schema[int(step) if isinstance(schema, list) else step.replace("~1", "/").replace("~0", "~")]
    return schema
