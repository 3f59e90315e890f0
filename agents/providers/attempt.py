"""One request to one model: build it, send it through the provider's official SDK, and read what comes back."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import httpx2

from tools import bounded_json
from tools.outbound import Failure, OutboundError

from . import anthropic_messages, compatible, openai_responses
from .errors import AttemptFailed, failure_from_response, failure_inside_answer
from .protocol import Answer, ModelChoice, Prompt, RequestReport, Usage, Watcher
from .repair import CallIds, repair, sealed
from .transport import DeadlineTransport, GuardedTransport

FORMATS: dict[str, ModuleType] = {
    "openai": openai_responses,
    "anthropic": anthropic_messages,
    "compatible": compatible,
    "own": compatible,
}
OFFICIAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
# Above any real request, and within an integer column.
MAX_TOKENS = 100_000_000

_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def request_answer(
    choice: ModelChoice, prompt: Prompt, deadline: float, watcher: Watcher | None
) -> Answer | AttemptFailed:
    """A failure is returned, so that no SDK exception, with its headers, hangs from the error made of it."""
    if code := what_is_missing(choice):
        return AttemptFailed(code)
    wire = FORMATS[choice.provider]
    prompt = repair(prompt, choice)
    request = wire.build_request(choice.model.strip(), prompt)

    outcome: Answer | AttemptFailed
    usage, started = None, time.monotonic()
    try:
        body = bounded_json.parse(send(choice, partial(_create, choice.provider, _encodable(request)), deadline))
        usage = _usage(wire, body)
        outcome = sealed(replace(_answer(wire, request, body, prompt), usage=usage), prompt, choice)
    except AttemptFailed as failure:
        outcome = failure
    except _UNREADABLE:
        outcome = AttemptFailed("malformed_answer")
    if watcher:
        code = "" if isinstance(outcome, Answer) else outcome.code
        watcher.requested(RequestReport(choice, usage, time.monotonic() - started, code))
    return outcome


def what_is_missing(choice: ModelChoice) -> str:
    key = choice.api_key.strip()
    if choice.provider not in FORMATS:
        return "unknown_provider"
    if not choice.model.strip():
        return "missing_model"
    if not key and choice.provider in OFFICIAL_URLS:
        return "missing_key"
    if not re.fullmatch(r"[ -~]*", key):
        return "bad_key"
    if not re.fullmatch(r"[!-~]*", choice.anthropic_workspace_id):
        return "bad_workspace_id"
    if choice.provider == "own" and not choice.guard:
        return "blocked_address"
    return "" if _is_http_url(_base_url(choice)) else "bad_base_url"


def _base_url(choice: ModelChoice) -> str:
    return (choice.base_url or "").strip() or OFFICIAL_URLS.get(choice.provider, "")


def _is_http_url(text: str) -> bool:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


def send(choice: ModelChoice, create: Callable[[ModuleType, dict[str, Any]], Any], deadline: float) -> bytes:
    """The answer's raw body: compatible servers stray from the SDK's types, and what they add must go back."""
    # Each SDK takes most of a second and tens of megabytes to import, and a process seldom needs both.
    sdk = import_module("anthropic" if choice.provider == "anthropic" else "openai")
    transport = (
        GuardedTransport(choice, choice.guard, deadline) if choice.guard else DeadlineTransport(choice, deadline)
    )
    try:
        with httpx2.Client(transport=transport) as http:
            # The transport adds the key. Given none, the SDKs would look for the operator's.
            options = {"api_key": "unused", "base_url": _base_url(choice), "max_retries": 0, "http_client": http}
            return create(sdk, options).http_response.content
    except sdk.APIStatusError as error:
        raise failure_from_response(error.status_code, error.response.headers, error.body) from None
    except sdk.APITimeoutError:
        raise AttemptFailed("timeout", transient=True) from None
    except sdk.APIConnectionError:
        raise AttemptFailed("unreachable", transient=True) from None
    except OutboundError as error:
        if error.kind is Failure.BLOCKED:
            raise AttemptFailed("blocked_address") from None
        raise AttemptFailed("timeout" if error.kind is Failure.TIMEOUT else "unreachable", transient=True) from None


def _create(provider: str, request: dict[str, Any], sdk: ModuleType, options: dict[str, Any]) -> Any:
    if provider == "anthropic":
        messages = sdk.Anthropic(**options, open_telemetry=False).messages
        return messages.with_raw_response.create(**request, timeout=None)
    # This SDK walks its typed arguments in Python: 30 to 50 ms for 200 messages, against 1 ms in `extra_body`.
    bulky = {name: request.pop(name) for name in ("tools", "input", "messages") if name in request}
    client = sdk.OpenAI(**options)
    if provider == "openai":
        return client.responses.with_raw_response.create(**request, extra_body=bulky)
    completions = client.chat.completions
    return completions.with_raw_response.create(**request, messages=[], extra_body=bulky)


def _encodable(request: dict[str, Any]) -> dict[str, Any]:
    """A copy without half an emoji or a NaN, on which the SDKs raise."""
    return json.loads(json.dumps(request, ensure_ascii=False).encode(errors="replace"), parse_constant=lambda _: None)


def _usage(wire: ModuleType, body: Any) -> Usage | None:
    """Missing, all zero or absurd counts are unknown, and do not spoil the answer."""
    try:
        usage: Usage = wire.read_usage(body["usage"])
    except _UNREADABLE:
        return None
    counts = vars(usage).values()
    return usage if any(counts) and all(type(count) is int and 0 <= count <= MAX_TOKENS for count in counts) else None


def _answer(wire: ModuleType, request: dict[str, Any], body: Any, prompt: Prompt) -> Answer:
    if body.get("error"):
        raise failure_inside_answer(body["error"])
    if wire is compatible and compatible.prompt_was_cut(request, body):
        raise AttemptFailed("context_too_long", wording="prompt_cut")
    answer: Answer = wire.read_answer(body, CallIds(prompt.entries))
    if not all(isinstance(call.name, str) for call in answer.calls):
        raise AttemptFailed("malformed_answer")
    if not answer.calls and not answer.text.strip():
        raise AttemptFailed("empty_answer")
    return replace(answer, text=answer.text.strip())
