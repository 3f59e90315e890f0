"""Sends one request through a provider's official SDK."""

import json
import re
from importlib import import_module
from types import ModuleType
from typing import Any

import httpx2

from .errors import AttemptFailed, failure_from_response
from .protocol import ModelChoice
from .transport import DeadlineTransport

OFFICIAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


def send(choice: ModelChoice, request: dict[str, Any], deadline: float) -> bytes:
    """The answer's raw body: compatible servers stray from the SDK's types, and what they add must go back."""
    key = choice.api_key.strip()
    base_url = (choice.base_url or "").strip() or OFFICIAL_URLS.get(choice.provider, "")
    if not key and choice.provider != "compatible":
        raise AttemptFailed("missing_key")
    if not re.fullmatch(r"[ -~]*", key):
        raise AttemptFailed("bad_key")
    if not _is_http_url(base_url):
        raise AttemptFailed("bad_base_url")

    # Each SDK takes most of a second and tens of megabytes to import, and a process seldom needs both.
    sdk = import_module("anthropic" if choice.provider == "anthropic" else "openai")
    # Whatever is left unset, the SDKs take from the environment, where it belongs to the operator.
    headers = {"Authorization": f"Bearer {key}" if key else sdk.omit}
    try:
        with httpx2.Client(transport=DeadlineTransport(deadline)) as http:
            options = {"api_key": key or "unused", "base_url": base_url, "max_retries": 0, "http_client": http}
            return _create(sdk, choice.provider, options, _encodable(request), headers).http_response.content
    except sdk.APIStatusError as error:
        raise failure_from_response(error.status_code, error.response.headers, error.body) from None
    except sdk.APITimeoutError:
        raise AttemptFailed("timeout", transient=True) from None
    except sdk.APIConnectionError:
        raise AttemptFailed("unreachable", transient=True) from None


def _create(sdk: ModuleType, provider: str, options: dict[str, Any], request: dict[str, Any], headers: Any) -> Any:
    if provider == "anthropic":
        messages = sdk.Anthropic(**options, open_telemetry=False).messages
        return messages.with_raw_response.create(**request, extra_headers=headers, timeout=None)
    # This SDK walks its typed arguments in Python: 30 to 50 ms for 200 messages, against 1 ms in `extra_body`.
    bulky = {name: request.pop(name) for name in ("input", "messages", "tools") if name in request}
    client = sdk.OpenAI(**options)
    if provider == "openai":
        return client.responses.with_raw_response.create(**request, extra_body=bulky, extra_headers=headers)
    completions = client.chat.completions
    return completions.with_raw_response.create(**request, messages=[], extra_body=bulky, extra_headers=headers)


def _encodable(request: dict[str, Any]) -> dict[str, Any]:
    """A copy without half an emoji or a NaN, on which the SDKs raise."""
    return json.loads(json.dumps(request, ensure_ascii=False).encode(errors="replace"), parse_constant=lambda _: None)


def _is_http_url(text: str) -> bool:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)
