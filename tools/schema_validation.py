"""A JSON Schema validator that is safe on schemas written by users: no network, no backtracking, bounded work."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from fractions import Fraction
from functools import lru_cache
from typing import Any

import re2
from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from tools.cpu_budget import CpuMeter, TooCostly

_ISO_DATE = re.compile(r"\d{4}-\d{2}-\d{2}(?P<time>T\d{2}:\d{2}(:\d{2}([.,]\d+)?)?(Z|[+-]\d{2}(:?\d{2})?)?)?", re.ASCII)
_meter: ContextVar[CpuMeter] = ContextVar("meter")


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any | None:
    options = re2.Options()
    options.log_errors = False
    try:
        # JSON Schema patterns are JavaScript's, which spells a code point \u00f1 where RE2 wants \x{00f1}.
        return re2.compile(
            re.sub(r"\\(?:u([0-9a-fA-F]{4})|.)", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern), options
        )
    except re2.error:
        return None


@contextmanager
def bounded_validator(schema: dict[str, Any], *, dates_may_have_time: bool) -> Iterator[Validator]:
    formats = _LOOSE_DATES if dates_may_have_time else _STRICT_DATES
    token = _meter.set(CpuMeter())
    try:
        yield _SafeValidator(schema, registry=Registry(), format_checker=formats)
    except RecursionError:
        raise TooCostly from None
    finally:
        _meter.reset(token)


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    compiled = compile_pattern(pattern)
    if isinstance(instance, str) and not (compiled and compiled.search(instance)):
        yield ValidationError("pattern")


def _unique_items(validator: Any, unique: bool, instance: Any, schema: Any) -> Iterator[ValidationError]:
    # The stock check compares every pair of objects.
    if (
        unique
        and isinstance(instance, list)
        and len({json.dumps(item, sort_keys=True) for item in instance}) < len(instance)
    ):
        yield ValidationError("uniqueItems")


def _multiple_of(validator: Any, step: float, instance: Any, schema: Any) -> Iterator[ValidationError]:
    # The stock check divides floats, for which 19.99 is no multiple of 0.01.
    if validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(step)):
        yield ValidationError("multipleOf")


def _metered(keyword: Callable[..., Any]) -> Callable[..., Any]:
    def check(*args: Any) -> Any:
        _meter.get().check()
        return keyword(*args)

    return check


def _is_iso(value: Any, *, with_time: bool | None) -> bool:
    if not isinstance(value, str):
        return True
    match = _ISO_DATE.fullmatch(value)
    return bool(match and with_time in (None, bool(match["time"])) and datetime.fromisoformat(value))


def _date_formats(*, date_with_time: bool | None) -> FormatChecker:
    checker = FormatChecker(formats=())
    checker.checks("date", raises=ValueError)(lambda value: _is_iso(value, with_time=date_with_time))
    checker.checks("date-time", raises=ValueError)(lambda value: _is_iso(value, with_time=True))
    return checker


_LOOSE_DATES = _date_formats(date_with_time=None)
_STRICT_DATES = _date_formats(date_with_time=False)
_KEYWORDS = {
    **Draft202012Validator.VALIDATORS,
    "dependencies": Draft7Validator.VALIDATORS["dependencies"],
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "uniqueItems": _unique_items,
}
_SafeValidator = validators.extend(Draft202012Validator, {name: _metered(check) for name, check in _KEYWORDS.items()})
