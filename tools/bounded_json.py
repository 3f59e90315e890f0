"""Strict JSON within the size and depth limits."""

import json
from collections.abc import Callable
from typing import Any

from tools.limits import MAX_JSON_BYTES, MAX_JSON_DEPTH


class TooLarge(ValueError):
    pass


class TooDeep(ValueError):
    pass


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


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
