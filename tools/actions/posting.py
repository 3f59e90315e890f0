"""Sending one attempt, and writing down how it went."""

import time
from dataclasses import dataclass
from datetime import timedelta

from requests.structures import CaseInsensitiveDict
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from tools.actions.limits import ATTEMPT_TIMEOUT, MAX_KEPT_RESPONSE_CHARS, MAX_RETRY_AFTER
from tools.actions.models import Attempt, AttemptOutcome, PropertyAction
from tools.actions.signing import Signer, signature_headers, signing_secrets
from tools.http_client import send
from tools.locations import apps_script_ran, shown_location
from tools.masking import Masker, secrets_in_headers
from tools.outbound import Failure, OutboundError, Request, Response
from tools.rules.urls import encode_url
from tools.rules.written_secrets import secret_texts
from workspaces.encryption import Secret, UnreadableSecret
from workspaces.text import storable


@dataclass(frozen=True)
class Webhook:
    url: str
    id: str
    body: str
    signer: Signer
    headers: Secret | None = None


@dataclass(frozen=True)
class Posted:
    outcome: AttemptOutcome
    status_code: int | None = None
    location: str = ""
    response: str = ""
    asked_wait: timedelta = timedelta(0)


def post(action: PropertyAction, attempt: Attempt) -> timedelta:
    """Fill in the attempt's result, without saving it. Returns how long the receiver asked us to wait."""
    started, delivery = time.monotonic(), attempt.delivery
    posted = post_signed(Webhook(action.url, delivery.webhook_id, delivery.body, action, action.header_values))
    attempt.outcome, attempt.status_code = posted.outcome, posted.status_code
    attempt.location, attempt.response = posted.location, posted.response
    attempt.duration_ms = round((time.monotonic() - started) * 1000)
    return posted.asked_wait


def post_signed(webhook: Webhook) -> Posted:
    try:
        return _exchange(webhook, time.monotonic() + ATTEMPT_TIMEOUT.total_seconds())
    except OutboundError as error:
        return Posted(AttemptOutcome(error.kind.value), response=error.message if error.kind is Failure.TLS else "")
    except UnreadableSecret:
        return Posted(AttemptOutcome.UNREADABLE_SECRET)


def _exchange(webhook: Webhook, deadline: float) -> Posted:
    custom = webhook.headers.reveal() if webhook.headers else {}
    keys = signing_secrets(webhook.signer)
    headers = CaseInsensitiveDict({"Content-Type": "application/json"})
    headers.update(custom | signature_headers(webhook.id, webhook.body, keys))
    response = send(Request("POST", encode_url(webhook.url), headers, webhook.body.encode()), deadline)
    in_url = secret_texts({"endpointUrl": webhook.url})
    masker = Masker([*secrets_in_headers(custom), *in_url, *(key.removeprefix("whsec_") for key in keys)])
    # Masked before it is shortened, or the cut could leave the start of a secret.
    shown = response.readable()
    text = masker.mask(shown.text, was_cut=shown.truncated)
    kept = storable(text[:MAX_KEPT_RESPONSE_CHARS]) + ("…" if len(text) > MAX_KEPT_RESPONSE_CHARS else "")
    location = shown_location(response, masker)
    return Posted(_outcome_of(response.status, location), response.status, location, kept, _retry_after(response))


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
