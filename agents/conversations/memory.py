"""What the model is shown of a conversation. Whole turns are kept or left out, so no call loses its result."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from agents.conversations.models import Author, Message, Turn
from agents.limits import MAX_REMEMBERED_CHARS, MAX_REMEMBERED_TURNS
from agents.providers import Answer, CustomerText, Entry, FunctionCall, FunctionResult
from tools.calls.results import ending_of_interruption
from tools.models import Outcome, ToolCall
from tools.models.call import PENDING_OUTCOMES

_NEVER_SENT = ending_of_interruption(sent=False, writes=False).result
_STILL_UNKNOWN = ending_of_interruption(sent=True, writes=True).result


def recall(turn: Turn) -> list[Entry]:
    """Earlier turns that fit, oldest first, and then this turn's customer message."""
    whole, text_only = _turns_that_fit(turn)
    order = {turn_id: index for index, turn_id in enumerate([*text_only, *whole, turn.pk])}
    rows = Message.objects.filter(turn__in=order).order_by().values_list("turn", "position", "author", "text", "calls")
    messages = [
        (author, text, calls)
        for turn_id, _position, author, text, calls in sorted(rows, key=lambda row: (order[row[0]], row[1]))
        if not (calls and turn_id in text_only)
    ]
    results = _results(call["logId"] for _author, _text, calls in messages for call in calls)
    return [entry for message in messages for entry in _entries(*message, results)]


def without_older_half(entries: list[Entry]) -> list[Entry]:
    """For a model with less room than we allow. The last turn always stays."""
    starts = [index for index, entry in enumerate(entries) if isinstance(entry, CustomerText)]
    return entries[starts[len(starts) // 2] :]


def _turns_that_fit(turn: Turn) -> tuple[list[UUID], list[UUID]]:
    """The latest turns within the budget, and the one before them, which keeps its words but not its calls.

    Without that one, a single turn with huge results would make the agent forget what it has just said.
    """
    if turn.sequence == 1:
        return [], []
    window = (turn.sequence - MAX_REMEMBERED_TURNS, turn.sequence - 1)
    earlier = Turn.objects.filter(conversation=turn.conversation_id, sequence__range=window).order_by("-sequence")
    whole: list[UUID] = []
    room = MAX_REMEMBERED_CHARS
    for turn_id, size in earlier.values_list("pk", "size"):
        room -= size
        if room < 0:
            return whole[::-1], [turn_id]
        whole.append(turn_id)
    return whole[::-1], []


def _results(log_ids: Iterable[str]) -> dict[str, tuple[str, bool]]:
    wanted = list(log_ids)
    rows = ToolCall.objects.filter(pk__in=wanted).values_list("pk", "outcome", "result") if wanted else []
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
