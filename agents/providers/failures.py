"""Reads a provider's error response: what went wrong, and whether trying again can help."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from .errors import AttemptFailed

NO_QUOTA = re.compile(r"insufficient_quota|billing_error|spend_limit_reached|credit balance|specified api usage limit")
BAD_KEY = re.compile(r"invalid_api_key|api key not valid|valid api key|incorrect api key")
TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long|maximum number of tokens")
UNKNOWN_MODEL = re.compile(r"model_not_found|invalid[ _]model|not a valid model")


def failure_from_response(status: int, headers: Mapping[str, str], body: Any) -> AttemptFailed:
    reason, label = _describe(body)
    text = f"{label} {reason}".lower()
    if status == 402 or NO_QUOTA.search(text):
        return AttemptFailed("no_quota")
    if status in (408, 409, 429) or status >= 500:
        code = {408: "timeout", 429: "rate_limited", 504: "timeout"}.get(status, "unavailable")
        return AttemptFailed(code, transient=headers.get("x-should-retry") != "false", wait=_retry_after(headers))
    if status == 401 or BAD_KEY.search(text):
        return AttemptFailed("bad_key")
    if UNKNOWN_MODEL.search(text) or (status == 404 and "model" in text):
        return AttemptFailed("unknown_model")
    if status in (404, 405) or 300 <= status < 400:
        return AttemptFailed("bad_base_url")
    if status == 413 or TOO_LONG.search(text):
        return AttemptFailed("context_too_long")
    return AttemptFailed("forbidden" if status == 403 else "request_refused", reason or f"HTTP {status}")


def failure_inside_answer(error: Any) -> AttemptFailed:
    """Gateways send 200 before the model has run, and then put its failure in the body."""
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) else {"server_error": 500, "rate_limit_exceeded": 429}.get(str(code), 400)
    return failure_from_response(status, {}, error)


def _describe(body: Any) -> tuple[str, str]:
    """The error's sentence, and its machine-readable labels."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if not isinstance(body, dict):
        return str(body or ""), ""
    reason = body.get("message") or body.get("detail") or ""
    details = body.get("details")
    cause = details.get("error_code") if isinstance(details, dict) else ""
    return str(reason), f"{body.get('type')} {body.get('code')} {cause}"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    date = parsedate_tz(headers.get("retry-after"))
    return max(mktime_tz(date) - time.time(), 0) if date else None
