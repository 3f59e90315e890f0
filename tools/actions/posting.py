"""Sending one attempt, and writing down how it went."""

import time
from datetime import timedelta

from requests.structures import CaseInsensitiveDict
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from tools.actions.limits import ATTEMPT_TIMEOUT, MAX_KEPT_RESPONSE_CHARS, MAX_RETRY_AFTER
from tools.actions.models import Attempt, AttemptOutcome, PropertyAction
from tools.actions.signing import signature_headers, signing_secrets
from tools.http_client import send
from tools.locations import apps_script_ran, shown_location
from tools.masking import Masker, secrets_in_headers
from tools.outbound import Failure, OutboundError, Request, Response
from tools.rules.urls import encode_url
from tools.rules.written_secrets import secret_texts
from workspaces.encryption import UnreadableSecret
from workspaces.text import storable


def post(action: PropertyAction, attempt: Attempt) -> timedelta:
    """Fill in the attempt's result, without saving it. Returns how long the receiver asked us to wait."""
    started, asked_wait = time.monotonic(), timedelta(0)
    try:
        asked_wait = _retry_after(_exchange(action, attempt, started + ATTEMPT_TIMEOUT.total_seconds()))
    except OutboundError as error:
        attempt.outcome = AttemptOutcome(error.kind.value)
        attempt.response = error.message if error.kind is Failure.TLS else ""
    except UnreadableSecret:
        attempt.outcome = AttemptOutcome.UNREADABLE_SECRET
    attempt.duration_ms = round((time.monotonic() - started) * 1000)
    return asked_wait


def _exchange(action: PropertyAction, attempt: Attempt, deadline: float) -> Response:
    custom = action.header_values.reveal() if action.header_values else {}
    keys = signing_secrets(action)
    headers = CaseInsensitiveDict({"Content-Type": "application/json"})
    headers.update(custom | signature_headers(attempt.delivery, keys))
    response = send(Request("POST", encode_url(action.url), headers, attempt.delivery.body.encode()), deadline)
    in_url = secret_texts({"endpointUrl": action.url})
    masker = Masker([*secrets_in_headers(custom), *in_url, *(key.removeprefix("whsec_") for key in keys)])
    # Masked before it is shortened, or the cut could leave the start of a secret.
    shown = response.readable()
    text = masker.mask(shown.text, was_cut=shown.truncated)
    attempt.response = storable(text[:MAX_KEPT_RESPONSE_CHARS]) + ("…" if len(text) > MAX_KEPT_RESPONSE_CHARS else "")
    attempt.status_code = response.status
    attempt.location = shown_location(response, masker)
    attempt.outcome = _outcome_of(response.status, attempt.location)
    return response


def _retry_after(response: Response) -> timedelta:
    longest = int(MAX_RETRY_AFTER.total_seconds())
    try:
        seconds = Retry(retry_after_max=longest).parse_retry_after(response.headers.get("retry-after", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        seconds = 0
    return timedelta(seconds=seconds)


def _outcome_of(status: int, location: str) -> AttemptOutcome:
    if 200 <= status < 300 or apps_script_ran(status, location):
        return AttemptOutcome.SUCCESS
    if 300 <= status < 400:
        return AttemptOutcome.REDIRECT
    return AttemptOutcome.GONE if status == 410 else AttemptOutcome.HTTP_ERROR
