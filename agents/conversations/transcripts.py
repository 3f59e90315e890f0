"""Conversations as people read them: messages and steps in one list, and each call with its log row."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Case, F, Q, QuerySet, When

from agents.conversations.models import Author, Confirmation, Conversation, Message, Step, Turn, load_usage
from agents.limits import MAX_TOOL_ROUNDS
from tools.models import Outcome, ToolCall

# Sorts a transcript. A turn's steps and reply stand right after the last message that it answers, even if more
# arrived meanwhile. So this is that message's sequence and their position, or any other message's sequence and 0.
Place = tuple[int, int]


@dataclass(frozen=True)
class CallEntry:
    name: str
    arguments: str
    record: ToolCall | None
    """None until the call starts, and for good if its turn was lost first."""
    confirmation: Confirmation | None = None


@dataclass(frozen=True)
class Line:
    """A message, or a step with calls."""

    id: UUID
    turn_id: UUID | None
    place: Place
    author: Author
    text: str
    calls: list[CallEntry]
    created_at: datetime
    message: Message | None = None
    """None for a step."""


@dataclass(frozen=True)
class TurnEntry:
    turn: Turn
    lines: list[Line]

    @property
    def created_at(self) -> datetime:
        return self.lines[0].created_at if self.lines else self.turn.created_at

    @property
    def calls(self) -> list[CallEntry]:
        return [call for line in self.lines for call in line.calls]

    @property
    def question(self) -> Confirmation | None:
        """The one with which the turn ended."""
        asked = (call for call in self.calls if call.record and call.record.outcome == Outcome.ASKED)
        return next((call.confirmation for call in asked), None)

    @property
    def rounds(self) -> int:
        return sum(bool(line.calls) for line in self.lines)

    @property
    def used_every_round(self) -> bool:
        return self.rounds >= MAX_TOOL_ROUNDS and not self.question

    @property
    def waits_for_calls(self) -> bool:
        return any(call.record is None or call.record.is_pending for call in self.calls)


def confirmations_of(records: Iterable[ToolCall]) -> dict[UUID | None, Confirmation]:
    ids = {record.confirmation_id for record in records if record.confirmation_id}
    return {confirmation.pk: confirmation for confirmation in Confirmation.objects.filter(pk__in=ids).defer("calls")}


def transcript(turns: Iterable[Turn]) -> list[TurnEntry]:
    """The same few queries, however many turns."""
    entries: dict[UUID | None, TurnEntry] = {turn.pk: TurnEntry(turn, []) for turn in turns}
    load_usage([entry.turn for entry in entries.values()])
    for line in _lines(Message.objects.filter(turn__in=entries), Step.objects.filter(turn__in=entries)):
        entries[line.turn_id].lines.append(line)
    return list(entries.values())


def openings(conversation: Conversation | UUID) -> QuerySet[Message]:
    """The first message of each turn, and each message that has none. A transcript is paged by these."""
    opens = Q(turn=None) | Q(sequence=F("turn__answers_from"))
    return Message.objects.filter(opens, conversation=conversation).select_related("turn").order_by("sequence")


def entries_at(messages: Iterable[Message]) -> list[TurnEntry | Line]:
    """For each of these openings, its whole turn, or else the message alone."""
    messages = list(messages)
    turns = {entry.turn.pk: entry for entry in transcript(message.turn for message in messages if message.turn)}
    return [turns[each.turn_id] if each.turn_id else _line(each, each.sequence, {}) for each in messages]


def lines_of(
    conversation: Conversation,
    *,
    limit: int,
    after: Place | None = None,
    latest: bool = False,
    turn_id: UUID | None = None,
    author: str | None = None,
) -> list[Line]:
    """The first lines that match, or the latest. Oldest first either way."""
    wanted = Q(turn=turn_id) if turn_id else Q()
    if after:
        wanted &= Q(follows__gt=after[0]) | Q(follows=after[0], position__gt=after[1])
    messages = Message.objects.filter(Q(author=author) if author else Q(), conversation=conversation)
    steps = Step.objects.filter(turn__conversation=conversation)
    return _lines(messages, steps if author in (None, Author.AGENT) else steps.none(), wanted, limit, latest)


def _lines(
    messages: QuerySet[Message],
    steps: QuerySet[Step],
    wanted: Q | None = None,
    limit: int | None = None,
    latest: bool = False,
) -> list[Line]:
    answered = F("turn__answers_to")
    sources: list[QuerySet[Any]] = [
        messages.annotate(follows=Case(When(position=0, then="sequence"), default=answered)),
        steps.filter(is_last=False).annotate(follows=answered),
    ]
    order = ("-follows", "-position") if latest else ("follows", "position")
    rows = [row for source in sources for row in source.filter(wanted or Q()).order_by(*order)[:limit]]
    rows = sorted(rows, key=lambda row: (row.follows, row.position), reverse=latest)[:limit]
    log_ids = [call["logId"] for row in rows if isinstance(row, Step) for call in row.calls]
    logged = ToolCall.objects.filter(pk__in=log_ids)
    confirmations = confirmations_of(logged)
    records = {str(record.pk): (record, confirmations.get(record.confirmation_id)) for record in logged}
    return [_line(row, row.follows, records) for row in (reversed(rows) if latest else rows)]


def _line(row: Any, follows: int, records: dict[str, tuple[ToolCall, Confirmation | None]]) -> Line:
    place = (follows, row.position)
    if isinstance(row, Message):
        return Line(row.pk, row.turn_id, place, Author(row.author), row.text, [], row.created_at, row)
    calls = [
        CallEntry(call["name"], call["arguments"], *records.get(call["logId"], (None, None))) for call in row.calls
    ]
    return Line(row.pk, row.turn_id, place, Author.AGENT, row.text, calls, row.created_at)
