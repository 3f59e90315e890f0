"""Repairs a conversation, whoever produced it, into a shape that every provider accepts."""

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from .protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult

EMPTY_MESSAGE = "(empty message)"
EMPTY_RESULT = "(empty result)"
LOST_RESULT = "The outcome of this call is unknown. It may have taken effect, so check before repeating it."

CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def repair(entries: Sequence[Entry]) -> list[Entry]:
    """Starts and ends on the customer's side, has no blank text, and puts one result right after each call.

    An entry's form never depends on later ones, since thinking blocks are tied to all that came before them.
    """
    repaired: list[Entry] = []
    # Nine letters and digits is the one form of id that every known server takes.
    fresh_ids = (f"call{number:05}" for number in count(1))
    for entry, results in _with_results(entries):
        if isinstance(entry, CustomerText):
            repaired.append(entry if entry.text.strip() else CustomerText(EMPTY_MESSAGE))
        elif entry.calls or entry.text.strip():
            answer = entry if entry.echo is not None else _rebuilt(entry, fresh_ids)
            repaired.append(answer)
            repaired.extend(_one_result_each(entry.calls, answer.calls, results))
    if not repaired or isinstance(repaired[0], Answer):
        repaired.insert(0, CustomerText(EMPTY_MESSAGE))
    if isinstance(repaired[-1], Answer):
        repaired.append(CustomerText(EMPTY_MESSAGE))
    return repaired


class CallIds:
    """Keeps a provider's call id when it is usable. Some servers send none, or `call_0` every time."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._taken = {call.id for entry in entries if isinstance(entry, Answer) for call in entry.calls}

    def claim(self, wanted: object = None) -> str:
        call_id = wanted if isinstance(wanted, str) else ""
        while not CALL_ID.fullmatch(call_id) or call_id in self._taken:
            call_id = "c" + secrets.token_hex(4)
        self._taken.add(call_id)
        return call_id


def sendable_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"


def sendable_arguments(arguments: str) -> str:
    """Servers parse past arguments, and refuse the whole request unless they are a JSON object."""
    try:
        value = json.loads(arguments)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return "{}"
    return arguments if isinstance(value, dict) else "{}"


def arguments_text(arguments: Any) -> str:
    """Some servers send an object instead of JSON text, or nothing for a function without parameters."""
    if isinstance(arguments, str):
        return arguments if arguments.strip() else "{}"
    return "{}" if arguments is None else json.dumps(arguments, ensure_ascii=False)


def _with_results(entries: Sequence[Entry]) -> list[tuple[CustomerText | Answer, list[FunctionResult]]]:
    grouped: list[tuple[CustomerText | Answer, list[FunctionResult]]] = []
    results: list[FunctionResult] = []
    for entry in entries:
        if isinstance(entry, FunctionResult):
            results.append(entry)
            continue
        if isinstance(entry, Answer):
            results = []
        grouped.append((entry, results))
    return grouped


def _rebuilt(answer: Answer, fresh_ids: Iterator[str]) -> Answer:
    calls = tuple(
        FunctionCall(next(fresh_ids), sendable_name(call.name), sendable_arguments(call.arguments))
        for call in answer.calls
    )
    return Answer(answer.text.strip(), calls)


def _one_result_each(
    stored: Sequence[FunctionCall], sent: Sequence[FunctionCall], results: Sequence[FunctionResult]
) -> Iterator[FunctionResult]:
    waiting: dict[str, list[FunctionResult]] = {}
    for result in results:
        waiting.setdefault(result.call_id, []).append(result)
    for stored_call, sent_call in zip(stored, sent, strict=True):
        if matches := waiting.get(stored_call.id):
            result = matches.pop(0)
            content = result.content if result.content.strip() else EMPTY_RESULT
            yield FunctionResult(sent_call.id, content, result.is_error)
        else:
            yield FunctionResult(sent_call.id, LOST_RESULT, is_error=True)
