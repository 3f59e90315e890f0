"""Repairs a conversation, whoever produced it, into a shape that every provider accepts."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from tools.bounded_json import as_written

from .protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult, ModelChoice, Note, Prompt

EMPTY_MESSAGE = "(empty message)"
EMPTY_RESULT = "(empty result)"
LOST_RESULT = "The outcome of this call is unknown. It may have taken effect, so check before repeating it."

CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
# Mistral's models take no other form of id, so it is also the form of those that we make up.
SHORT_CALL_ID = re.compile(r"[A-Za-z0-9]{9}")
MISTRAL = re.compile(r"stral|[mp]ixtral", re.IGNORECASE)


def repair(prompt: Prompt, choice: ModelChoice) -> Prompt:
    """Starts and ends on the customer's side, has no blank text, and puts one result right after each call.

    An entry's form never depends on later ones, so that a request repeats the beginning of the one before it.
    """
    repaired: list[Entry] = []
    usable_id = SHORT_CALL_ID if MISTRAL.search(choice.model) else CALL_ID
    taken: set[str] = set()
    for entry, results in _with_results(prompt.entries):
        if isinstance(entry, CustomerText):
            text = entry.text if entry.text.strip() else EMPTY_MESSAGE
            repaired.append(CustomerText(f"[{entry.sent_at}] {text}" if entry.sent_at else text, photos=entry.photos))
        elif isinstance(entry, Note):
            if entry.text.strip():
                repaired.append(Note(f"[System note: {entry.text.strip()}]"))
        elif entry.calls or entry.text.strip():
            if not repaired:
                repaired.append(CustomerText(EMPTY_MESSAGE))
            calls = tuple(_sendable(call, usable_id, taken) for call in entry.calls)
            kept = entry.kept if entry.kept.get("model") == choice.name else {}
            answer = Answer(entry.text.strip(), calls, kept=kept)
            if entry.echo is not None and entry.echo_seal == _seal(answer, replace(prompt, entries=repaired), choice):
                answer = replace(answer, echo=entry.echo)
            repaired += [answer, *_one_result_each(entry.calls, calls, results)]
    if not repaired or isinstance(repaired[-1], Answer):
        repaired.append(CustomerText(EMPTY_MESSAGE))
    return replace(prompt, entries=repaired)


def sealed(answer: Answer, repaired: Prompt, choice: ModelChoice) -> Answer:
    """Marks a new answer with where it came from, which is how `repair` knows what of it may go back."""
    kept = answer.kept | {"model": choice.name} if answer.kept else {}
    seal = "" if answer.echo is None else _seal(answer, repaired, choice)
    return replace(answer, model=choice.name, kept=kept, echo_seal=seal)


def _seal(answer: Answer, before: Prompt, choice: ModelChoice) -> str:
    """Claude refuses a thinking block once anything before it has changed, and every model refuses another's."""
    tied_to = (choice.name, choice.base_url, before.system, list(before.functions), before.entries)
    return hashlib.sha256(repr((tied_to, answer.text, [call.id for call in answer.calls])).encode()).hexdigest()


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
    try:
        return "{}" if arguments is None else as_written(arguments)
    except ValueError:
        # It holds NaN, which the call refuses with a reason that the model can act on.
        return json.dumps(arguments, ensure_ascii=False)


def _with_results(entries: Sequence[Entry]) -> list[tuple[CustomerText | Answer | Note, list[FunctionResult]]]:
    grouped: list[tuple[CustomerText | Answer | Note, list[FunctionResult]]] = []
    results: list[FunctionResult] = []
    for entry in entries:
        if isinstance(entry, FunctionResult):
            results.append(entry)
            continue
        if isinstance(entry, Answer):
            results = []
        grouped.append((entry, results))
    return grouped


def _sendable(call: FunctionCall, usable_id: re.Pattern[str], taken: set[str]) -> FunctionCall:
    call_id, numbers = call.id, count(len(taken) + 1)
    while not usable_id.fullmatch(call_id) or call_id in taken:
        call_id = f"call{next(numbers):05}"
    taken.add(call_id)
    return FunctionCall(call_id, sendable_name(call.name), sendable_arguments(call.arguments))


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
