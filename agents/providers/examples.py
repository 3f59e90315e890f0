"""Writes an example simulator command from a function's schema and descriptions."""

import json
import math
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

from .hints import asked_placeholders, is_identifier, placeholder_in, written_example
from .protocol import FunctionSpec

MAX_DEPTH = 8
MAX_VALUES = 200
MAX_REPEATED_ITEMS = 10
MAX_PADDED_CHARACTERS = 100

FORMAT_EXAMPLES = {"time": "10:00:00Z", "uri": "https://example.com"}
INVENTED_EXAMPLES = {"email": "ana@example.com", "uuid": "00000000-0000-4000-8000-000000000000"}
# Stands for what only the person knows. Calls are real, and a made-up id or address may be somebody's.
BLANK = "<completar>"


def simulator_command(spec: FunctionSpec, *, made_up: bool = False) -> str:
    """With `made_up`, for an example that is only shown, invented values take the place of blanks."""
    arguments = _ExampleBuilder(spec, made_up).value(spec.parameters, "", depth=0)
    return f"/{spec.name} {json.dumps(arguments if isinstance(arguments, dict) else {}, ensure_ascii=False)}"


class _ExampleBuilder:
    """References can loop or fan out, so both the depth and the number of values are bounded."""

    def __init__(self, spec: FunctionSpec, made_up: bool) -> None:
        self._made_up = made_up
        self._root = spec.parameters
        self._description = spec.description
        self._values_left = MAX_VALUES

    def value(self, schema: Any, name: str, depth: int) -> Any:
        self._values_left -= 1
        schema = self._flatten(schema)
        kind = _kind(schema)
        if "const" in schema:
            return schema["const"]
        description = str(schema.get("description", ""))
        if kind not in ("object", "array") and (named := placeholder_in(description)):
            return named
        for options in (schema.get("examples"), [schema.get("example"), schema.get("default")], schema.get("enum")):
            for option in options if isinstance(options, list) else ():
                if option is not None:
                    return option
        exhausted = depth >= MAX_DEPTH or self._values_left <= 0
        if kind == "object":
            return {} if exhausted else self._object(schema, depth)
        if kind == "array":
            return [] if exhausted else self._array(schema, name, depth)
        if kind in ("integer", "number"):
            if (written := written_example(description)).isdecimal():
                return int(written)
            is_blank = is_identifier(name, description) and not self._made_up
            return BLANK if is_blank else _number(schema, whole=kind == "integer")
        if kind == "boolean":
            return True
        if kind == "null":
            return None
        return _formatted(schema) or written_example(description) or (_invented(schema) if self._made_up else BLANK)

    def _object(self, schema: dict[str, Any], depth: int) -> dict[str, Any]:
        properties = schema.get("properties", {})
        flat = {name: self._flatten(each) for name, each in properties.items()}
        scalars = {name: each for name, each in flat.items() if _kind(each) in ("string", "integer", "number")}
        asked = asked_placeholders(self._description, scalars, may_guess=depth == 0)
        names = dict.fromkeys([*(schema.get("required") or properties), *asked])
        return {name: asked.get(name) or self.value(properties.get(name), name, depth + 1) for name in names}

    def _array(self, schema: dict[str, Any], name: str, depth: int) -> list[Any]:
        length = min(max(schema.get("minItems", 1), 1), schema.get("maxItems", MAX_REPEATED_ITEMS), MAX_REPEATED_ITEMS)
        items = schema.get("prefixItems") or [schema.get("items")] * int(length)
        return [self.value(item, name, depth + 1) for item in items]

    def _flatten(self, schema: Any) -> dict[str, Any]:
        """Folds references, `allOf` and one alternative into a single schema."""
        flat: dict[str, Any] = {}
        pending = [schema]
        for _ in range(MAX_DEPTH * 2):
            if not pending:
                break
            part = pending.pop(0)
            if not isinstance(part, dict):
                continue
            combined = {
                "properties": part.get("properties", {}) | flat.get("properties", {}),
                "required": [*flat.get("required", ()), *part.get("required", ())],
            }
            flat = part | flat | combined
            if "$ref" in part:
                pending.append(self._target(part["$ref"]))
            alternatives = part.get("anyOf") or part.get("oneOf") or ()
            pending += [*part.get("allOf", ()), *[each for each in alternatives if each != {"type": "null"}][:1]]
        return flat

    def _target(self, reference: str) -> Any:
        origin, *steps = unquote(reference).split("/")
        target: Any = self._root if origin == "#" else None
        for step in steps:
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        return target


def _kind(schema: dict[str, Any]) -> str:
    kind = schema.get("type")
    if isinstance(kind, list):
        return next((each for each in kind if each != "null"), "null")
    return kind or ("object" if schema.get("properties") else "array" if "items" in schema else "string")


def _number(schema: dict[str, Any], *, whole: bool) -> float:
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    excluded = (schema.get("exclusiveMinimum"), schema.get("exclusiveMaximum"))
    step = schema.get("multipleOf", 1)
    candidates = [step]
    for bound in (low, high):
        if math.isfinite(bound):
            candidates += [(bound // step + offset) * step for offset in (0, 1, -1)]
    fitting = (number for number in candidates if low <= number <= high and number not in excluded)
    number = next(fitting, step if whole or math.isinf(high - low) else (low + high) / 2)
    return int(number) if whole else number


def _formatted(schema: dict[str, Any]) -> str:
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).date().isoformat()
    by_format = FORMAT_EXAMPLES | {"date": tomorrow, "date-time": f"{tomorrow}T10:00:00Z"}
    return by_format.get(schema.get("format", ""), "")


def _invented(schema: dict[str, Any]) -> str:
    padded = "texto".ljust(int(min(schema.get("minLength", 0), MAX_PADDED_CHARACTERS)), "x")
    return INVENTED_EXAMPLES.get(schema.get("format", "")) or padded[: int(schema.get("maxLength", len(padded)))]
