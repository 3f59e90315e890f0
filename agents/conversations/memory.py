"""What the model is shown of a conversation. Whole turns are kept or left out, so no call loses its result."""

from collections.abc import Iterator, Mapping
from typing import Any

from agents.conversations.models import RESTORED, Author, Message, Step, Turn
from agents.conversations.transcripts import Place
from agents.limits import MAX_REMEMBERED_CHARS, MAX_REMEMBERED_TURNS
from agents.providers import Answer, CustomerText, Entry, FunctionCall, FunctionResult
from tools.calls.results import result_of_interruption
from tools.models import Outcome, ToolCall
from tools.models.call import PENDING_OUTCOMES

_NEVER_SENT = result_of_interruption(sent=False, writes=False).text
_STILL_UNKNOWN = result_of_interruption(sent=True, writes=True).text
_MAYBE_HANDLED = (
    "\n\n[System note: the record of how this message was handled is lost. What it asks for may have been done; "
    "do not repeat it without checking.]"
)


def recall(turn: Turn) -> list[Entry]:
    """What was said and done before, as far back as fits, and then the messages that this turn answers."""
    earlier, whole, start = _turns_that_fit(turn)
    placed = [*_messages(turn, earlier, start), *_steps(whole)]
    return [entry for _place, entry in sorted(placed, key=lambda pair: pair[0])]


def _turns_that_fit(turn: Turn) -> tuple[dict[Any, Any], dict[Any, Any], int]:
    """The turns remembered, those of them that keep their calls, and the sequence of the oldest message.

    The latest turn past the budget keeps its words. Without them, a single turn with huge results would make the
    agent forget what it has just said.
    """
    oldest, room = turn.sequence - MAX_REMEMBERED_TURNS, MAX_REMEMBERED_CHARS
    turns = Turn.objects.filter(conversation=turn.conversation_id, sequence__range=(oldest, turn.sequence - 1))
    rows = turns.order_by("-sequence").values_list("pk", "size", "answers_from", "answers_to", "error_code", named=True)
    remembered, whole, start = {}, {}, turn.answers_from
    for row in rows if turn.sequence > 1 else ():
        remembered[row.pk], start = row, row.answers_from
        if (room := room - row.size) < 0:
            return remembered, whole, start
        whole[row.pk] = row
    # The first turn may answer a reminder, which has no turn.
    return remembered, whole, start if oldest > 1 else 0


def _messages(turn: Turn, earlier: Mapping[Any, Any], start: int) -> Iterator[tuple[Place, Entry]]:
    # Replies may have arrived after the last message that this turn answers.
    said = Message.objects.filter(conversation=turn.conversation_id, sequence__gte=start)
    said = said.exclude(position=0, sequence__gt=turn.answers_to)
    for turn_id, sequence, position, author, text in said.values_list("turn", "sequence", "position", "author", "text"):
        if position and turn_id in earlier:
            yield (earlier[turn_id].answers_to, position), Answer(text)
        elif author == Author.CUSTOMER:
            was_restored = turn_id in earlier and earlier[turn_id].error_code == RESTORED
            yield (sequence, 0), CustomerText(text + _MAYBE_HANDLED if was_restored else text)
        elif not position:
            yield (sequence, 0), Answer(text)


def _steps(turns: Mapping[Any, Any]) -> Iterator[tuple[Place, Entry]]:
    if not turns:
        return
    steps = Step.objects.filter(turn__in=turns, is_last=False).values_list("turn", "position", "text", "calls")
    results = _results([call["logId"] for *_rest, calls in steps for call in calls])
    for turn_id, position, text, calls in steps:
        place = (turns[turn_id].answers_to, position)
        yield place, Answer(text, tuple(FunctionCall(call["id"], call["name"], call["arguments"]) for call in calls))
        for call in calls:
            # The row is written before sending, so a call without one never left.
            yield place, FunctionResult(call["id"], *results.get(call["logId"], (_NEVER_SENT, True)))


def _results(log_ids: list[str]) -> dict[str, tuple[str, bool]]:
    rows = ToolCall.objects.filter(pk__in=log_ids).values_list("pk", "outcome", "result") if log_ids else []
    return {
        str(pk): (_STILL_UNKNOWN if outcome in PENDING_OUTCOMES else result, outcome != Outcome.SUCCESS)
        for pk, outcome, result in rows
    }
