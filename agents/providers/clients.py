"""Sends one request through a provider's official SDK."""

import re
import threading
import time
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

import httpx2

from .errors import AttemptFailed, failure_from_response
from .protocol import ModelChoice
from .transport import finishing_by, http_client

MAX_CACHED_CLIENTS = 256
CONNECT_SECONDS = 5
OFFICIAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}

_creating = threading.Lock()


def post(choice: ModelChoice, path: str, body: bytes, deadline: float) -> bytes:
    """Uses the SDK's plain `post`: its typed methods walk the whole history in Python on every request."""
    key = choice.api_key.strip()
    base_url = (choice.base_url or "").strip() or OFFICIAL_URLS.get(choice.provider, "")
    with _creating:
        sdk, client = _client(choice.provider, key, base_url)
    options = {
        "timeout": httpx2.Timeout(max(deadline - time.monotonic(), 0), connect=CONNECT_SECONDS),
        "headers": {} if key else {"Authorization": sdk.omit},
    }
    try:
        with finishing_by(deadline):
            return client.post(path, cast_to=bytes, content=body, options=options)
    except sdk.APIStatusError as error:
        raise failure_from_response(error.status_code, error.response.headers, error.body) from None
    except (sdk.APITimeoutError, httpx2.TimeoutException):
        raise AttemptFailed("timeout", transient=True) from None
    except (sdk.APIConnectionError, httpx2.HTTPError):
        raise AttemptFailed("unreachable", transient=True) from None


@lru_cache(maxsize=MAX_CACHED_CLIENTS)
def _client(provider: str, key: str, base_url: str) -> tuple[ModuleType, Any]:
    if not key and provider != "compatible":
        raise AttemptFailed("missing_key")
    if not re.fullmatch(r"[ -~]*", key):
        raise AttemptFailed("bad_key")
    if not _is_http_url(base_url):
        raise AttemptFailed("bad_base_url")

    # Each SDK takes most of a second and tens of megabytes to import, and a process seldom needs both.
    sdk = import_module("anthropic" if provider == "anthropic" else "openai")
    # Whatever is left unset, the SDKs take from the environment, where it belongs to the operator.
    options = {"api_key": key or "unused", "base_url": base_url, "max_retries": 0, "http_client": http_client()}
    if provider == "anthropic":
        client = sdk.Anthropic(**options, open_telemetry=False)
    else:
        client = sdk.OpenAI(**options)
        client.organization = client.project = client.admin_api_key = None
    client._custom_headers = {}
    return sdk, client


def _is_http_url(text: str) -> bool:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)
