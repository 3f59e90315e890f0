"""The loop of a turn: ask the model, run its calls, and ask again. It knows nothing of the database."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from django.utils.translation import gettext as _

from agents.limits import MAX_TOOL_ROUNDS
from agents.providers.errors import ProviderError
from agents.providers.protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult, FunctionSpec, Prompt

Model = Callable[[Prompt], Answer]


class Functions(Protocol):
    @property
    def specs(self) -> Sequence[FunctionSpec]:
        """Fixed for the whole turn: some models tie their reasoning to the exact instructions and tools."""

    def run(self, position: int, calls: Sequence[FunctionCall]) -> Sequence[FunctionResult]:
        """Exactly one result for each call of that step."""


class Recorder(Protocol):
    """Either method may raise to stop the turn."""

    def record_step(self, position: int, answer: Answer) -> None:
        """Comes before any of the answer's calls is run."""

    def record_reply(self, position: int, answer: Answer) -> None: ...


def run(
    *,
    model: Model,
    prompt: str,
    functions: Functions,
    history: Sequence[Entry],
    clock: Callable[[], datetime],
    calls_until: datetime,
    recorder: Recorder,
) -> None:
    """Answer the end of `history`, or raise ProviderError. `clock` gives the business's local time."""
    now = clock()
    system = f"{prompt}\n\nToday is {now:%A}, {now.date().isoformat()} (time zone {now.tzinfo}).".strip()
    entries = list(history)
    for position in range(1, MAX_TOOL_ROUNDS + 2):
        allow_calls = position <= MAX_TOOL_ROUNDS and clock() < calls_until
        request = Prompt(system, entries, functions.specs, allow_calls)
        answer, entries = _first_answer(model, request) if position == 1 else (model(request), entries)
        if not (answer.calls and allow_calls):
            break
        recorder.record_step(position, answer)
        entries = [*entries, answer, *functions.run(position, answer.calls)]

    # Some servers call tools even when calls are forbidden, and then say nothing.
    reply = answer.text.strip() or _("Lo siento, no pude completar tu solicitud. ¿Puedes intentarlo de nuevo?")
    recorder.record_reply(position, replace(answer, text=reply, calls=()))


def _first_answer(model: Model, request: Prompt) -> tuple[Answer, list[Entry]]:
    """Also returns the entries that fit the model. Only now can they change, before any reasoning is tied to them."""
    entries = list(request.entries)
    while True:
        try:
            return model(replace(request, entries=entries)), entries
        except ProviderError as error:
            starts = [index for index, entry in enumerate(entries) if isinstance(entry, CustomerText)]
            if error.code != "context_too_long" or len(starts) < 2:
                raise
            entries = entries[starts[len(starts) // 2] :]
