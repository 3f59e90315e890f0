"""Strict JSON within the size and depth limits, whose numbers keep every digit.

Python's `json` rounds a decimal to 17 digits, and writes 0.00001 as 1e-05. So whatever is on its way to an endpoint or
to the model is read with `parse` and written with `compact`.
"""

import json
import math
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from tools.limits import MAX_JSON_BYTES, MAX_JSON_DEPTH

# A number that would need more zeros than this keeps its exponent.
_MAX_ZEROS = 40
_scalar = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class TooLarge(ValueError):
    pass


class TooDeep(ValueError):
    pass


def _exactly(compare: Callable[[Any, Any], bool]) -> Callable[[float, Any], bool]:
    def method(self: float, other: Any) -> bool:
        if not isinstance(other, int | float):
            return NotImplemented
        # Rounding keeps order, so only a tie needs the digits.
        if isinstance(other, float) and float(self) != float(other):
            return compare(float(self), float(other))
        return compare(decimal_of(self), decimal_of(other))

    return method


class WrittenFloat(float):
    """Remembers its spelling, and compares and prints by all its digits."""

    text: str

    def __new__(cls, text: str) -> "WrittenFloat":
        number = super().__new__(cls, text)
        number.text = str(text)
        return number

    def __repr__(self) -> str:
        return _plain(self) if math.isfinite(self) else super().__repr__()

    def is_integer(self) -> bool:
        return super().is_integer() and decimal_of(self) == decimal_of(self).to_integral_value()

    __eq__, __ne__ = _exactly(operator.eq), _exactly(operator.ne)
    __lt__, __le__ = _exactly(operator.lt), _exactly(operator.le)
    __gt__, __ge__ = _exactly(operator.gt), _exactly(operator.ge)
    __hash__ = float.__hash__


# JMESPath's functions tell a number by the name of its class.
WrittenFloat.__name__ = "float"


def decimal_of(number: float) -> Decimal:
    # Past a float's range, the exponent could be of any size.
    if isinstance(number, WrittenFloat) and number and math.isfinite(number):
        return Decimal(number.text)
    return Decimal(number if isinstance(number, int) else float.__repr__(number))


def parse(text: str | bytes) -> Any:
    """With no limits. It reads back exactly what `compact` wrote."""
    return json.loads(text, parse_float=WrittenFloat)


def compact(value: Any) -> str:
    """Each number is a plain decimal: 1.50 gives 1.5, and 1e-5 gives 0.00001."""
    return _dump(value, _plain, ",", ":")


def as_written(value: Any, *, indented: bool = False) -> str:
    """For people and models to read, with each parsed number in the spelling that it had."""
    return _dump(value, _spelling, "," if indented else ", ", ": ", "\n" if indented else "")


def load(text: str, parse_float: Callable[[str], float] = float) -> Any:
    # The limit counts compact JSON, so indented text gets some room before it is parsed.
    if len(text) > 8 * MAX_JSON_BYTES:
        raise TooLarge
    try:
        value = json.loads(text, parse_float=parse_float)
    except RecursionError:
        raise TooDeep from None
    check(value)
    return value


def check(value: Any) -> None:
    """Raise TooLarge, TooDeep, or a plain ValueError for what JSON cannot carry: NaN, infinity, lone surrogates."""
    level, count = [value], 0
    for _depth in range(MAX_JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            break
        count += sum(map(len, containers))
        if count > MAX_JSON_BYTES:
            raise TooLarge
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    else:
        raise TooDeep
    if len(compact(value).encode()) > MAX_JSON_BYTES:
        raise TooLarge


def _dump(value: Any, number: Callable[[float], str], comma: str, colon: str, margin: str = "") -> str:
    if isinstance(value, float) and math.isfinite(value):
        return number(value)
    if not (isinstance(value, dict | list | tuple) and value):
        return _scalar(value)
    inner = margin and margin + "  "
    if isinstance(value, dict):
        items = [_scalar(str(key)) + colon + _dump(item, number, comma, colon, inner) for key, item in value.items()]
        return "{" + inner + (comma + inner).join(items) + margin + "}"
    items = [_dump(item, number, comma, colon, inner) for item in value]
    return "[" + inner + (comma + inner).join(items) + margin + "]"


def _plain(number: float) -> str:
    exact = decimal_of(number)
    if abs(exact.adjusted()) > _MAX_ZEROS:
        return format(exact, "e")
    whole, _point, fraction = format(exact, "f").partition(".")
    return f"{whole}.{fraction.rstrip('0') or 0}"


def _spelling(number: float) -> str:
    return number.text if isinstance(number, WrittenFloat) else _plain(number)
