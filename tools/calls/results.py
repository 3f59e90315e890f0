"""Wording what the model gets back, as pure functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tools.bounded_json import compact
from tools.calls.ownership import Owner
from tools.limits import MAX_RESULT_CHARS
from tools.locations import shown_location
from tools.masking import Masker
from tools.models import Outcome
from tools.models.call import SavedValue
from tools.outbound import Failure, OutboundError, Response
from tools.rules.response_filter import FilterFailed, NotJson, apply_filter, search
from workspaces.text import storable

CUT_MARK = "\n[Response cut: it was too long to show in full]"
MAY_HAVE_ARRIVED = "It may have been received and carried out, so do not repeat it without checking"
ASKED = compact({"status": "not_sent", "note": "The customer is being asked to confirm this. Only their yes sends it"})
NOT_FOUND = "Endpoint returned 404: not found"

# With the 5xx, the statuses that speak of the service and not of the record that was asked for.
_SERVICE_STATUSES = (401, 408, 429)
_OUTCOME_OF_FAILURE = {
    Failure.BLOCKED: Outcome.BLOCKED,
    Failure.DNS: Outcome.DNS_ERROR,
    Failure.TLS: Outcome.TLS_ERROR,
    Failure.CONNECTION: Outcome.CONNECTION_ERROR,
    Failure.TIMEOUT: Outcome.TIMEOUT,
}


@dataclass(frozen=True)
class Result:
    """How a call ended. `text` is the exact wording for the model."""

    outcome: Outcome
    text: str
    sent: bool = False
    status_code: int | None = None
    response_body: str = ""
    location: str = ""
    is_good_response: bool = False
    """A 2xx that passed `errorWhen` and `ownerCheck`, whatever the filter then made of it."""
    saved: Sequence[SavedValue] = ()


class CallRefused(Exception):
    """Ends a call before anything is sent."""

    def __init__(self, outcome: Outcome, sentence: str) -> None:
        super().__init__(sentence)
        self.result = Result(outcome, error_text(sentence))


def error_text(sentence: str) -> str:
    return compact({"status": "error", "error": storable(sentence)})


def cut(text: str, *, already_cut: bool = False, limit: int = MAX_RESULT_CHARS) -> str:
    if len(text) <= limit and not already_cut:
        return text
    return text[: limit - len(CUT_MARK)] + CUT_MARK


def result_of_response(
    response: Response,
    masker: Masker,
    response_filter: str | None = None,
    *,
    error_when: str | None = None,
    owner: Owner | None = None,
    is_error: bool = False,
) -> Result:
    """`is_error`: the response is a failure whatever its status, as an MCP server's can be."""
    location = shown_location(response, masker)
    response = response.readable()
    body = masker.mask(response.text, was_cut=response.truncated)
    if not 200 <= response.status < 300:
        error: tuple[Outcome, str] | None = Outcome.HTTP_ERROR, _status_error(response, body)
    elif is_error:
        error = Outcome.API_ERROR, _status_error(response, body)
    else:
        error = _reported_error(response, body, masker, error_when)
    outcome, text = error or _success(response, body, masker, response_filter)
    result = Result(outcome, text, sent=True, status_code=response.status, response_body=body, location=location)
    if owner and (outcome == Outcome.HTTP_ERROR or response.truncated or not owner.owns(body)):
        return _withheld(result, response.status)
    return replace(result, is_good_response=error is None)


def result_of_failure(error: OutboundError, *, writes: bool, timeout_ms: int) -> Result:
    unknown = writes and error.maybe_delivered
    if error.kind is Failure.TIMEOUT:
        text = f"Request timed out after {timeout_ms}ms"
    else:
        text = error_text(f"{error.message}. {MAY_HAVE_ARRIVED}" if unknown else error.message)
    return Result(Outcome.UNKNOWN if unknown else _OUTCOME_OF_FAILURE[error.kind], text, sent=error.maybe_delivered)


def result_of_interruption(*, sent: bool, writes: bool) -> Result:
    """For a call that a crash or a fault of ours cut short."""
    if sent and writes:
        return Result(Outcome.UNKNOWN, error_text(f"The call was interrupted. {MAY_HAVE_ARRIVED}"), sent=True)
    return Result(Outcome.INTERNAL_ERROR, error_text("The call was interrupted by an internal error"), sent=sent)


def _withheld(result: Result, status: int) -> Result:
    """The model learns nothing of a record that is not the customer's, not even whether it exists."""
    if status in _SERVICE_STATUSES or status >= 500:
        return replace(result, text=error_text(f"Endpoint returned {status}: the service is not available"))
    endpoint_failed = result.outcome in (Outcome.HTTP_ERROR, Outcome.API_ERROR)
    return replace(result, outcome=result.outcome if endpoint_failed else Outcome.NOT_OWNER, text=error_text(NOT_FOUND))


def _reported_error(
    response: Response, body: str, masker: Masker, error_when: str | None
) -> tuple[Outcome, str] | None:
    """The failure that a 2xx body tells of, if any."""
    if not error_when or not body.strip():
        return None
    try:
        if response.truncated:
            raise FilterFailed("the response is too large")
        found = search(error_when, body)
    except NotJson:
        # An API that answers in JSON sends a page like this when it crashes.
        found = True
    except FilterFailed as failure:
        sentence = f"The endpoint answered with status {response.status}, but the check for errors failed: {failure}"
        return Outcome.FILTER_ERROR, error_text(sentence)
    if not _is_something(found):
        return None
    # A comparison such as `ok == false` finds only `true`, which explains nothing.
    reason = body if found is True else masker.mask(found if isinstance(found, str) else compact(found))
    return Outcome.API_ERROR, _status_error(response, reason)


def _is_something(found: Any) -> bool:
    """`[errors, data.*.userErrors]` gives `[null, [[]]]` when all is well."""
    pending = [found]
    while pending:
        if isinstance(value := pending.pop(), list):
            pending += value
        elif value:
            return True
    return False


def _success(response: Response, body: str, masker: Masker, response_filter: str | None) -> tuple[Outcome, str]:
    if not response_filter or not body:
        return Outcome.SUCCESS, cut(body, already_cut=response.truncated)
    try:
        if response.truncated:
            raise FilterFailed("the response is too large")
        # Masked again, since parsing undoes whatever escaping the endpoint used.
        return Outcome.SUCCESS, cut(masker.mask(apply_filter(response_filter, body)))
    except FilterFailed as failure:
        sentence = f"The request succeeded with status {response.status}, but the response filter failed: {failure}"
        return Outcome.FILTER_ERROR, error_text(sentence)


def _status_error(response: Response, body: str) -> str:
    """The body is cut inside the envelope, which stays valid JSON however much escaping adds."""
    limit = MAX_RESULT_CHARS
    while True:
        text = error_text(
            f"Endpoint returned {response.status}: {cut(body, already_cut=response.truncated, limit=limit)}"
        )
        if len(text) <= MAX_RESULT_CHARS:
            return text
        limit = min(limit, len(body)) * MAX_RESULT_CHARS // len(text) - len(CUT_MARK)
