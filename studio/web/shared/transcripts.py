"""What templates/chat/entries.html shows: the one transcript of the inbox, the conversation page and the test chat."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Prefetch, prefetch_related_objects

from agents.channels.models import Progress, Send
from agents.conversations.models import Attachment, Message
from agents.conversations.transcripts import Line, TurnEntry, entries_at


@dataclass(frozen=True)
class Delivery:
    send: Send
    part: int | None
    """From 1. None when it stands for the whole message."""

    @property
    def is_retrying(self) -> bool:
        return self.send.progress == Progress.PENDING and self.send.attempts > 0


def shown_entries(openings: Iterable[Message]) -> list[TurnEntry | Line]:
    entries = entries_at(openings)
    lines = [line for entry in entries for line in (entry.lines if isinstance(entry, TurnEntry) else [entry])]
    attachments = Prefetch("attachments", Attachment.objects.defer("content"))
    prefetch_related_objects([line.message for line in lines if line.message], "sends", attachments)
    return entries


def deliveries_of(message: Message | None) -> list[Delivery]:
    """A long message goes in parts, which are listed only when they fared differently."""
    sends = sorted(message.sends.all(), key=lambda send: send.part) if message else []
    if len({(send.progress, send.error) for send in sends}) == 1:
        return [Delivery(sends[0], None)]
    return [Delivery(send, send.part + 1) for send in sends]
