"""Conversations as people read them: each turn with its messages, and each call with its log row."""

from collections.abc import Iterable
from dataclasses import dataclass

from agents.conversations.models import Message, Turn
from tools.models import ToolCall


@dataclass(frozen=True)
class CallEntry:
    name: str
    arguments: str
    record: ToolCall | None
    """None until the call starts, and for good if its turn was lost first."""


@dataclass(frozen=True)
class MessageEntry:
    message: Message
    calls: list[CallEntry]


@dataclass(frozen=True)
class TurnEntry:
    turn: Turn
    messages: list[MessageEntry]


def with_calls(messages: Iterable[Message]) -> list[MessageEntry]:
    """One query, however many messages."""
    messages = list(messages)
    log_ids = [call["logId"] for message in messages for call in message.calls]
    records = {str(record.pk): record for record in ToolCall.objects.filter(pk__in=log_ids)}
    return [
        MessageEntry(
            message, [CallEntry(call["name"], call["arguments"], records.get(call["logId"])) for call in message.calls]
        )
        for message in messages
    ]


def transcript(turns: Iterable[Turn]) -> list[TurnEntry]:
    """Two queries, however many turns."""
    entries = {turn.pk: TurnEntry(turn, []) for turn in turns}
    for entry in with_calls(Message.objects.filter(turn__in=entries)):
        entries[entry.message.turn_id].messages.append(entry)
    return list(entries.values())
