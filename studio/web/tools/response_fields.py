"""The fields of a JSON answer, and the JMESPath that ticking some of them stands for.

A reader accepts only what its writer would write. Anything else is a hand-written expression, and is left alone.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tools.bounded_json import compact

Path = tuple[str | None, ...]
"""Keys from the top of the answer. `EACH` stands for every item of a list."""
EACH = None

MAX_FIELDS = 300
MAX_DEPTH = 12
_SAMPLED_ITEMS = 20

_PLAIN_KEY = r"[A-Za-z_][A-Za-z0-9_]*+"
_KEY = rf'(?:{_PLAIN_KEY}|"(?:[^"\\]|\\.)*+")'
_PATH = rf"(?:{_KEY}|\[\]|\.)++"
_FILTER_PART = re.compile(rf"({_KEY}): {_KEY}|\[\*\]|[{{}},]")
_ERROR_PART = re.compile(rf"({_PATH})(?: ([=!]=) `((?:[^`\\]|\\.)*+)`)?")


@dataclass(frozen=True)
class Pick:
    path: Path
    option: str = ""
    """What a column asks besides the tick. For an error it is a comparison with a JSON value, such as `==false`."""


def fields_of(answer: Any) -> dict[Path, Any]:
    """Each field with an example of its value. A very large answer loses its deepest fields first."""
    examples: dict[Path, Any] = {}
    level: list[tuple[Path, Any]] = [((), answer)]
    while level:
        level = [child for path, value in level for child in _children(path, value) if len(child[0]) <= MAX_DEPTH]
        for path, value in level:
            if examples.get(path) in (None, "", [], {}) and (path in examples or len(examples) < MAX_FIELDS):
                examples[path] = value
        level = [(path, value) for path, value in level if path in examples]
    return examples


def in_tree_order(paths: Iterable[Path]) -> list[Path]:
    """The paths and their parents, each one right after its parent."""
    lineage = [path[:end] for path in paths for end in range(1, len(path) + 1)]
    places = {path: place for place, path in enumerate(dict.fromkeys(lineage))}
    fields = [path for path in places if path[-1] is not EACH]
    return sorted(fields, key=lambda path: [places[path[:end]] for end in range(1, len(path) + 1)])


def write_filter(picks: Sequence[Pick]) -> str:
    """The answer in its own shape, with only these fields."""
    return _selection([pick.path for pick in picks]).removeprefix(".") if picks else ""


def read_filter(expression: str) -> list[Pick] | None:
    paths: list[Path] = []
    parents: list[Path] = []
    path: Path = ()
    for part in _FILTER_PART.finditer(expression):
        if part[0] == "{":
            parents.append(path)
            paths = [other for other in paths if other != path[: len(other)]]
        elif part[0] == "[*]":
            path = (*path, EACH)
        elif not parents:
            return None
        elif part[0] == "}":
            parents.pop()
        elif part[1]:
            paths.append(path := (*parents[-1], _read_key(part[1])))
    return _if_written_by(write_filter, [Pick(path) for path in paths], expression)


def write_error_rule(picks: Sequence[Pick]) -> str:
    """The model is shown the first thing that the rule finds, so fields that may hold a message come first."""
    return " || ".join(map(_error_test, sorted(picks, key=lambda pick: bool(pick.option))))


def read_error_rule(expression: str) -> list[Pick] | None:
    picks = [
        Pick(_read_path(path), operator + literal.replace("\\`", "`"))
        for path, operator, literal in _ERROR_PART.findall(expression)
    ]
    return _if_written_by(write_error_rule, picks, expression)


def write_path(picks: Sequence[Pick]) -> str:
    """For a rule that names one field."""
    return _write_path(picks[0].path) if picks else ""


def read_path(expression: str) -> list[Pick] | None:
    return _if_written_by(write_path, [Pick(_read_path(expression))] if expression else [], expression)


def write_saves(picks: Sequence[Pick]) -> str:
    """The JSON of `saveToContact`. A pick's option is the contact's field."""
    return json.dumps({pick.option: _write_path(pick.path) for pick in picks}, ensure_ascii=False) if picks else ""


def read_saves(text: str) -> list[Pick] | None:
    picks = [Pick(_read_path(str(path)), name) for name, path in json.loads(text or "{}").items()]
    # A row has room for one of the contact's fields.
    return _if_written_by(write_saves, picks, text) if len({pick.path for pick in picks}) == len(picks) else None


def is_field(path: Any) -> bool:
    steps_are_valid = isinstance(path, tuple) and all(step is EACH or isinstance(step, str) for step in path)
    return steps_are_valid and 0 < len(path) <= MAX_DEPTH and path[-1] is not EACH


def _children(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict):
        # JMESPath cannot name an empty key.
        yield from (((*path, key), child) for key, child in value.items() if key)
    elif isinstance(value, list):
        for item in value[:_SAMPLED_ITEMS]:
            if isinstance(item, dict):
                yield from _children((*path, EACH), item)


def _selection(paths: Sequence[Path]) -> str:
    if () in paths:
        return ""
    below: dict[str | None, list[Path]] = {}
    for path in paths:
        below.setdefault(path[0], []).append(path[1:])
    if EACH in below:
        return "[*]" + _selection(below[EACH])
    fields = (f"{_write_key(key)}: {_write_key(key)}{_selection(rest)}" for key, rest in below.items())
    return ".{" + ", ".join(fields) + "}"


def _error_test(pick: Pick) -> str:
    path = _write_path(pick.path)
    if not pick.option:
        return path
    operator, literal = pick.option[:2], pick.option[2:].replace("`", "\\`")
    return f"{path} {operator} `{literal}`"


def _write_path(path: Path) -> str:
    return "".join("[]" if step is EACH else f".{_write_key(step)}" for step in path).removeprefix(".")


def _read_path(text: str) -> Path:
    return tuple(EACH if step == "[]" else _read_key(step) for step in re.findall(rf"{_KEY}|\[\]", text))


def _write_key(key: str | None) -> str:
    return key if key and re.fullmatch(_PLAIN_KEY, key) else compact(key)


def _read_key(text: str) -> str:
    try:
        return json.loads(text) if text.startswith('"') else text
    except ValueError:
        return text


def _if_written_by(write: Callable[[Sequence[Pick]], str], picks: list[Pick], expression: str) -> list[Pick] | None:
    return picks if all(is_field(pick.path) for pick in picks) and write(picks) == expression else None
