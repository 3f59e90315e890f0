"""What the model is shown of voice notes and photos."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from agents.conversations.models import Attachment, MediaKind, Turn
from agents.limits import MAX_PHOTOS_SHOWN, PHOTO_TURNS
from agents.providers import Photo

TRANSCRIBED = "[Transcribed automatically: names and numbers may be misheard.]"
UNHEARD = "[This audio could not be transcribed. Say so, and ask the customer to write it.]"
UNREAD_PHOTO = "[This photo could not be read. If it matters, ask the customer to describe it or send it again.]"
FORMER_PHOTO = "[This photo is no longer shown to you.]"


def media_shown(turn: Turn, remembered: Sequence[Any], *, since: int) -> dict[int, tuple[list[str], list[Photo]]]:
    """By a message's sequence, the remarks that follow its text and the photos that go with it."""
    attachments = Attachment.objects.filter(
        message__conversation=turn.conversation_id, message__sequence__range=(since, turn.answers_to)
    )
    columns = ("pk", "message__sequence", "kind", "content_type", "is_transcribed")
    rows = list(attachments.order_by("message__sequence", "position").values_list(*columns, named=True))
    recent = _recent([row for row in rows if row.kind == MediaKind.IMAGE and row.content_type], turn, remembered)
    jpegs = dict(Attachment.objects.filter(pk__in=recent).values_list("pk", "content"))
    shown = defaultdict[int, tuple[list[str], list[Photo]]](lambda: ([], []))
    for row in rows:
        remarks, photos = shown[row.message__sequence]
        if row.pk in jpegs:
            photos.append(Photo(str(row.pk), bytes(jpegs[row.pk])))
        else:
            remarks.append(remark_about(row))
    return shown


def remark_about(attachment: Any) -> str:
    """What stands for one that is not shown."""
    if attachment.kind == MediaKind.IMAGE:
        return FORMER_PHOTO if attachment.content_type else UNREAD_PHOTO
    return TRANSCRIBED if attachment.is_transcribed else UNHEARD


def _recent(photos: Sequence[Any], turn: Turn, remembered: Sequence[Any]) -> list[UUID]:
    """Dropping one spoils the provider's cache from there on, so both limits move in steps."""
    last_old_turn = ((turn.sequence - 1) // PHOTO_TURNS - 1) * PHOTO_TURNS
    old_until = max((row.answers_to for row in remembered if row.sequence <= last_old_turn), default=0)
    recent = [row for row in photos if row.message__sequence > old_until]
    excess, step = max(len(recent) - MAX_PHOTOS_SHOWN, 0), MAX_PHOTOS_SHOWN // 2
    earlier = sum(row.message__sequence < turn.answers_from for row in recent)
    # Rounding up never costs this turn a photo of its own.
    dropped = max(excess, min(math.ceil(excess / step) * step, earlier))
    return [row.pk for row in recent[dropped:]]
