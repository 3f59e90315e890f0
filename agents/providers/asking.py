"""Asks a model for its next answer, trying again while there is time."""

import json
import random
import time
from dataclasses import replace
from types import ModuleType

from . import anthropic_messages, clients, compatible, openai_responses, simulator
from .errors import AttemptFailed, failure_inside_answer, provider_error
from .protocol import Answer, CustomerText, FunctionSpec, ModelChoice, Prompt
from .repair import CallIds, repair

MAX_ATTEMPTS = 4
ATTEMPT_SECONDS = 60
FIRST_BACKOFF_SECONDS = 0.5

FORMATS: dict[str, ModuleType] = {"openai": openai_responses, "anthropic": anthropic_messages, "compatible": compatible}

PROBE = FunctionSpec(
    name="confirm_connection",
    description="Confirms that the connection works.",
    parameters={
        "type": "object",
        "properties": {"code": {"type": "string", "description": "The code to confirm."}},
        "required": ["code"],
    },
)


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

    failure = AttemptFailed("timeout")
    wait = 0.0
    for attempt in range(MAX_ATTEMPTS):
        if time.monotonic() + wait >= deadline:
            break
        if wait:
            time.sleep(wait)
        try:
            response = clients.send(choice, request, min(deadline, time.monotonic() + ATTEMPT_SECONDS))
            return _read(wire, response, CallIds(prompt.entries))
        except AttemptFailed as error:
            failure = error
        if not failure.transient:
            break
        wait = FIRST_BACKOFF_SECONDS * 2**attempt * random.uniform(0.5, 1) if failure.wait is None else failure.wait
    # Raised outside the handler, so that no SDK exception, with its headers, hangs from it.
    raise provider_error(failure.code, choice, failure.reason)


def check_tool_calling(choice: ModelChoice, *, deadline: float) -> None:
    """Some servers answer normally and drop `tools` without a word."""
    # The call is asked for but not forced, as in a real turn.
    request = f"Call the {PROBE.name} tool with the code 1042."
    if choice.provider == "simulator":
        request = f'/{PROBE.name} {{"code": "1042"}}'
    prompt = Prompt("This is a connection test. Answer only by calling the tool.", [CustomerText(request)], [PROBE])
    if not any(call.name == PROBE.name for call in ask(choice, prompt, deadline=deadline).calls):
        raise provider_error("no_tool_calling", choice)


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
