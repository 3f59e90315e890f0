"""What the model is shown of a conversation. Whole turns are kept or left out, so no call loses its result."""

from collections.abc import Iterable, Iterator
from typing import Any

from agents.conversations.models import RESTORED, Author, Message, Turn
from agents.limits import MAX_REMEMBERED_CHARS, MAX_REMEMBERED_TURNS
from agents.providers import Answer, CustomerText, Entry, FunctionCall, FunctionResult
from tools.calls.results import result_of_interruption
from tools.models import Outcome, ToolCall
from tools.models.call import PENDING_OUTCOMES
from workspaces.prepared import Prepared

_NEVER_SENT = result_of_interruption(sent=False, writes=False).text
_STILL_UNKNOWN = result_of_interruption(sent=True, writes=True).text
_MAYBE_HANDLED = (
    "\n\n[System note: the record of how this message was handled is lost. What it asks for may have been done; "
    "do not repeat it without checking.]"
)

_SIZES = Prepared(lambda: Turn.objects.order_by("-sequence").values_list("sequence", "size"))
_RESULTS = Prepared(lambda: ToolCall.objects.values_list("pk", "outcome", "result"))
_MESSAGES = Prepared(
    lambda: Message.objects.order_by("turn__sequence", "position").values_list(
        "turn__sequence", "turn__error_code", "author", "text", "calls"
    )
)


def recall(turn: Turn) -> list[Entry]:
    """Earlier turns that fit, oldest first, and then this turn's customer message."""
    oldest, whole = _turns_that_fit(turn)
    rows = _MESSAGES.filter(
        turn__conversation=turn.conversation_id, turn__sequence__gte=oldest, turn__sequence__lte=turn.sequence
    )
    messages = [
        (author, text + _MAYBE_HANDLED if error_code == RESTORED and author == Author.CUSTOMER else text, calls)
        for sequence, error_code, author, text, calls in rows
        if sequence >= whole or not calls
    ]
    results = _results(call["logId"] for _author, _text, calls in messages for call in calls)
    return [entry for message in messages for entry in _entries(*message, results)]


def without_older_half(entries: list[Entry]) -> list[Entry]:
    """For a model with less room than we allow. The last turn always stays."""
    starts = [index for index, entry in enumerate(entries) if isinstance(entry, CustomerText)]
    return entries[starts[len(starts) // 2] :]


def _turns_that_fit(turn: Turn) -> tuple[int, int]:
    """The sequence of the oldest turn remembered, and of the oldest that keeps its calls.

    The latest turn past the budget keeps its words. Without them, a single turn with huge results would make the
    agent forget what it has just said.
    """
    oldest, room = max(1, turn.sequence - MAX_REMEMBERED_TURNS), MAX_REMEMBERED_CHARS
    if oldest < turn.sequence:
        earlier = _SIZES.filter(conversation=turn.conversation_id, sequence__gte=oldest, sequence__lt=turn.sequence)
        for sequence, size in earlier:
            room -= size
            if room < 0:
                return sequence, sequence + 1
    return oldest, oldest


def _results(log_ids: Iterable[str]) -> dict[str, tuple[str, bool]]:
    wanted = list(log_ids)
    rows = _RESULTS.filter(pk__in=wanted) if wanted else []
    return {
        str(pk): (_STILL_UNKNOWN if outcome in PENDING_OUTCOMES else result, outcome != Outcome.SUCCESS)
        for pk, outcome, result in rows
    }


def _entries(author: str, text: str, calls: list[Any], results: dict[str, tuple[str, bool]]) -> Iterator[Entry]:
    if author == Author.CUSTOMER:
        yield CustomerText(text)
        return
    yield Answer(text, tuple(FunctionCall(call["id"], call["name"], call["arguments"]) for call in calls))
    for call in calls:
        # The row is written before sending, so a call without one never left.
        yield FunctionResult(call["id"], *results.get(call["logId"], (_NEVER_SENT, True)))
