"""Asks a model for its next answer: trying again while that can help, and turning to a second model if it is down."""

import math
import random
import time
from dataclasses import dataclass, replace
from itertools import takewhile
from time import sleep

from . import attempt, simulator
from .errors import AttemptFailed, provider_error
from .protocol import (
    Answer,
    CustomerText,
    Entry,
    FunctionSpec,
    ModelChoice,
    Note,
    Prompt,
    Watcher,
    has_photos,
    without_photos,
)

RETRY_SECONDS = 60
FIRST_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 8
# How long the first model has to recover before the second is asked too.
SECONDS_BEFORE_FALLBACK = 5
# Of the time left, what one request to the first model may use while there is a second.
FIRST_MODEL_SHARE = 0.5
# A server may choke on a photo without saying so.
RETRIES_WITH_PHOTOS = 5
# A person is watching the connection check.
CHECK_RETRY_SECONDS = 3

ANSWER_AGAIN = Note("Your last answer was empty. Reply to the customer now.")
PROBE = FunctionSpec(
    name="confirm_connection",
    description="Confirms that the connection works.",
    parameters={
        "type": "object",
        "properties": {"code": {"type": "string", "description": "The code to confirm."}},
        "required": ["code"],
    },
)


def ask(
    choice: ModelChoice,
    prompt: Prompt,
    *,
    deadline: float,
    fallback: ModelChoice | None = None,
    watcher: Watcher | None = None,
) -> Answer:
    """Returns, or raises ProviderError, by `deadline` on the `time.monotonic()` clock."""
    choices = [choice]
    if fallback and fallback.name != choice.name:
        # A turn stays with the second model, or each of its rounds would wait for the first again.
        choices = [fallback, choice] if _answered_this_turn(fallback, prompt) else [choice, fallback]
    return _ask(choices, prompt, deadline, watcher, RETRY_SECONDS)


def check_tool_calling(choice: ModelChoice, *, deadline: float, watcher: Watcher | None = None) -> None:
    """Some servers answer normally and drop `tools` without a word."""
    # The call is asked for but not forced, as in a real turn.
    request = f"Call the {PROBE.name} tool with the code 1042."
    if choice.provider == "simulator":
        request = f'/{PROBE.name} {{"code": "1042"}}'
    prompt = Prompt("This is a connection test. Answer only by calling the tool.", [CustomerText(request)], [PROBE])
    answer = _ask([choice], prompt, deadline, watcher, CHECK_RETRY_SECONDS)
    if not any(call.name == PROBE.name for call in answer.calls):
        raise provider_error("no_tool_calling", choice)


@dataclass
class _Candidate:
    """A model, and when to ask it. Times are seconds since the asking began, and infinity is never."""

    choice: ModelChoice
    prompt: Prompt
    ready_at: float
    gives_up_at: float = math.inf
    failures: int = 0
    failure: AttemptFailed | None = None

    def schedule_retry(self, failure: AttemptFailed, now: float, retry_seconds: float) -> None:
        self.failure = failure
        self.gives_up_at = min(self.gives_up_at, now + retry_seconds)
        backoff = min(FIRST_BACKOFF_SECONDS * 2**self.failures, MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)
        self.failures += 1
        self.ready_at = max(min(now + backoff, self.gives_up_at), now + (failure.wait or 0))
        if not failure.transient or now >= self.gives_up_at or self.ready_at > self.gives_up_at:
            self.ready_at = math.inf


def _ask(
    choices: list[ModelChoice], prompt: Prompt, deadline: float, watcher: Watcher | None, retry_seconds: float
) -> Answer:
    if choices[0].provider == "simulator":
        return replace(simulator.answer(prompt), model=choices[0].name)
    first = _Candidate(choices[0], prompt, ready_at=0)
    second = _Candidate(choices[1], prompt, ready_at=math.inf) if choices[1:] else None
    now = 0.0
    while True:
        current = second if second and second.ready_at <= first.ready_at else first
        pause = max(current.ready_at - now, 0)
        if time.monotonic() + pause >= deadline:
            break
        if pause:
            if watcher:
                watcher.waiting(pause)
            sleep(pause)
        started = time.monotonic()
        must_share = current is first and second and (second.ready_at < math.inf or not second.failure)
        until = started + (deadline - started) * FIRST_MODEL_SHARE if must_share else deadline
        outcome = attempt.request_answer(current.choice, current.prompt, until, watcher)
        if isinstance(outcome, Answer):
            return outcome
        now += pause + time.monotonic() - started

        if entries := _mended(current, outcome):
            current.prompt, current.failure = replace(prompt, entries=entries), outcome
            continue
        # A shorter prompt can mend the second model's overflow. Its other failures leave the first to be waited for.
        if not outcome.is_outage and (current is first or outcome.code == "context_too_long"):
            raise outcome.as_error(current.choice)
        current.schedule_retry(outcome, now, retry_seconds)
        if time.monotonic() >= until:
            current.ready_at = math.inf
        if second and not second.failure and _is_down(first, now, deadline):
            second.ready_at = now
    raise (first.failure or AttemptFailed("timeout")).as_error(first.choice)


def _mended(candidate: _Candidate, failure: AttemptFailed) -> list[Entry] | None:
    """What to ask again at once, if a change to the prompt may get an answer."""
    entries = candidate.prompt.entries
    if failure.code == "empty_answer" and ANSWER_AGAIN not in entries:
        return [*entries, ANSWER_AGAIN]
    keeps_failing = failure.code == "unavailable" and candidate.failures >= RETRIES_WITH_PHOTOS
    return without_photos(entries) if has_photos(entries) and (failure.may_be_about_photos or keeps_failing) else None


def _is_down(first: _Candidate, now: float, deadline: float) -> bool:
    return first.ready_at > SECONDS_BEFORE_FALLBACK or first.ready_at - now > (deadline - time.monotonic()) / 2


def _answered_this_turn(choice: ModelChoice, prompt: Prompt) -> bool:
    this_turn = takewhile(lambda entry: not isinstance(entry, CustomerText), reversed(prompt.entries))
    return any(isinstance(entry, Answer) and entry.model == choice.name for entry in this_turn)
