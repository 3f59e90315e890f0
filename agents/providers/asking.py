"""Asks a model for its next answer, trying again while there is time."""

import json
import random
import time
from dataclasses import replace
from types import ModuleType

from . import anthropic_messages, clients, compatible, openai_responses, simulator
from .errors import AttemptFailed, provider_error
from .failures import failure_inside_answer
from .protocol import Answer, ModelChoice, Prompt
from .repair import CallIds, repair

MAX_ATTEMPTS = 4
ATTEMPT_SECONDS = 60
FIRST_BACKOFF_SECONDS = 0.5

FORMATS: dict[str, ModuleType] = {"openai": openai_responses, "anthropic": anthropic_messages, "compatible": compatible}


def ask(choice: ModelChoice, prompt: Prompt, *, deadline: float) -> Answer:
    """Returns, or raises ProviderError, by `deadline` on the `time.monotonic()` clock."""
    if choice.provider == "simulator":
        return simulator.answer(prompt)
    if choice.provider not in FORMATS:
        raise provider_error("unknown_provider", choice)
    if not choice.model.strip():
        raise provider_error("missing_model", choice)

    wire = FORMATS[choice.provider]
    prompt = replace(prompt, entries=repair(prompt.entries))
    request = wire.build_request(choice.model.strip(), prompt)
    body = json.dumps(request, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")

    failure = AttemptFailed("timeout")
    wait = 0.0
    for attempt in range(MAX_ATTEMPTS):
        if time.monotonic() + wait >= deadline:
            break
        if wait:
            time.sleep(wait)
        try:
            response = clients.post(choice, wire.PATH, body, min(deadline, time.monotonic() + ATTEMPT_SECONDS))
            return _read(wire, response, CallIds(prompt.entries))
        except AttemptFailed as error:
            failure = error
        if not failure.transient:
            break
        wait = FIRST_BACKOFF_SECONDS * 2**attempt * random.uniform(0.5, 1) if failure.wait is None else failure.wait
    # Raised outside the handler, so that no SDK exception, with its headers, hangs from it.
    raise provider_error(failure.code, choice, failure.reason)


def _read(wire: ModuleType, response: bytes, ids: CallIds) -> Answer:
    try:
        body = json.loads(response)
        if body.get("error"):
            raise failure_inside_answer(body["error"])
        answer = wire.read_answer(body, ids)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AttemptFailed("malformed_answer") from None
    if not answer.calls and not answer.text.strip():
        raise AttemptFailed("empty_answer")
    return replace(answer, text=answer.text.strip())
