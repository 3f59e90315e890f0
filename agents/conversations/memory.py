"""What the model is shown of a conversation.

A provider bills less for a request that begins as the one before it did. So nothing is forgotten until a limit is
reached, and then enough is forgotten for the new beginning to last.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any

from agents.conversations import confirmations
from agents.conversations.attachments import media_shown
from agents.conversations.models import CANCELLED, RESTORED, Author, Conversation, Decision, Message, Step, Turn
from agents.conversations.rounds import logged_results, results_of
from agents.conversations.transcripts import Place
from agents.limits import MAX_REMEMBERED_CHARS, MAX_REMEMBERED_MESSAGES, MAX_REMEMBERED_TURNS
from agents.providers import Answer, CustomerText, Entry, Note, Photo

NOTES_ON_FAILURES = {
    RESTORED: Note(
        "The record of how that message was handled is lost. What it asks for may have been done; "
        "do not repeat it without checking."
    ),
    CANCELLED: Note("That message was withdrawn before you answered. Do nothing more about it unless asked again."),
}
BY_STAFF = Note("A person on the business's team wrote the next reply, in your place.")


def recall(turn: Turn) -> list[Entry]:
    """What was said and done before, as far back as fits, and then the messages that this turn answers."""
    earlier = _earlier_turns(turn)
    messages = _messages(turn, since=_first_message(turn, earlier))
    remembered, whole = _what_fits(turn, earlier, messages)
    steps = list(Step.objects.filter(turn__in=[row.pk for row in whole])) if whole else []
    since = _first_message(turn, remembered) if len(remembered) < len(earlier) else 0
    placed = [*_said(turn, remembered, messages, steps), *_decided(turn, whole, steps), *_done(whole, steps)]
    return [entry for place, entry in sorted(placed, key=itemgetter(0)) if place[0] >= since]


def customer_text(lines: Sequence[str], sent_at: datetime, photos: Sequence[Photo] = ()) -> CustomerText:
    """`sent_at` is in the business's zone."""
    return CustomerText("\n".join(lines), f"{sent_at:%a %Y-%m-%d %H:%M}", tuple(photos))


def _earlier_turns(turn: Turn) -> list[Any]:
    """Oldest first, and one more than the limit if there are that many."""
    oldest = max(turn.conversation.remembered_from, turn.sequence - MAX_REMEMBERED_TURNS - 1)
    turns = Turn.objects.filter(conversation=turn.conversation_id, sequence__range=(oldest, turn.sequence - 1))
    columns = ("pk", "sequence", "size", "answers_from", "answers_to", "error_code", "decides__decision")
    return list(turns.order_by("sequence").values_list(*columns, named=True)) if oldest < turn.sequence else []


def _first_message(turn: Turn, earlier: Sequence[Any]) -> int:
    oldest = earlier[0] if earlier else turn
    # The first turn may answer a reminder, which has no turn.
    return oldest.answers_from if oldest.sequence > 1 else 0


def _messages(turn: Turn, *, since: int) -> list[Any]:
    said = Message.objects.filter(conversation=turn.conversation_id, sequence__gte=since)
    # Replies may have arrived after the last message that this turn answers.
    said = said.exclude(position=0, sequence__gt=turn.answers_to)
    said = said.order_by("-sequence")[:MAX_REMEMBERED_MESSAGES]
    return list(said.values_list("turn", "sequence", "position", "author", "text", "created_at", named=True))


def _what_fits(turn: Turn, earlier: list[Any], messages: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The turns whose words are remembered, and those of them that also keep their calls and results."""
    conversation, words = turn.conversation, Counter[Any]()
    for message in messages:
        words[message.turn] += len(message.text)
    remembered = earlier[-(MAX_REMEMBERED_TURNS // 2) :] if len(earlier) > MAX_REMEMBERED_TURNS else list(earlier)
    if sum(words[row.pk] for row in remembered) > MAX_REMEMBERED_CHARS:
        while len(remembered) > 1 and sum(words[row.pk] for row in remembered) > MAX_REMEMBERED_CHARS / 2:
            del remembered[0]

    whole = [row for row in remembered if row.sequence >= conversation.results_from]
    room = MAX_REMEMBERED_CHARS - sum(words[row.pk] for row in remembered)
    if (results := sum(row.size - words[row.pk] for row in whole)) > room:
        # The latest turn's results are the likeliest to be asked about, so they may fill the whole room.
        while whole and results > (room / 2 if len(whole) > 1 else room):
            oldest = whole.pop(0)
            results -= oldest.size - words[oldest.pk]

    starts = {
        "remembered_from": (remembered[0] if remembered else turn).sequence,
        "results_from": (whole[0] if whole else turn).sequence,
    }
    if any(getattr(conversation, name) != sequence for name, sequence in starts.items()):
        Conversation.objects.filter(pk=conversation.pk).update(**starts)
    return remembered, whole


def _said(
    turn: Turn, remembered: Sequence[Any], messages: Sequence[Any], steps: Sequence[Step]
) -> Iterator[tuple[Place, Entry]]:
    with_media = media_shown(turn, remembered, since=messages[-1].sequence if messages else 0)
    turns, kept = {row.pk: row for row in remembered}, {step.turn_id: step.kept for step in steps if step.is_last}
    for turn_id, sequence, position, author, text, created_at in messages:
        if author == Author.CUSTOMER:
            remarks, photos = with_media.get(sequence, ([], []))
            yield (sequence, 0), customer_text([text, *remarks], created_at.astimezone(turn.workspace.zone), photos)
        elif not position:
            if author == Author.STAFF:
                yield (sequence, 0), BY_STAFF
            yield (sequence, 0), Answer(text)
        elif turn_id in turns:
            yield (turns[turn_id].answers_to, position), Answer(text, kept=kept.get(turn_id, {}))
    for row in remembered:
        if row.error_code in NOTES_ON_FAILURES:
            yield (row.answers_to, 0), NOTES_ON_FAILURES[row.error_code]


def _decided(turn: Turn, whole: Sequence[Any], steps: Sequence[Step]) -> Iterator[tuple[Place, Entry]]:
    """That a question's calls were not sent. Those that were speak for themselves."""
    took_steps = {turn.pk, *(step.turn_id for step in steps)}
    decided = [(row.pk, row.answers_to, row.decides__decision) for row in whole if row.error_code != RESTORED]
    if hasattr(turn, "decides"):
        decided.append((turn.pk, turn.answers_to, turn.decides.decision))
    for turn_id, sequence, decision in decided:
        if decision and not (decision == Decision.ACCEPTED and turn_id in took_steps):
            yield (sequence, 0), confirmations.NOTES[decision]


def _done(whole: Sequence[Any], steps: Sequence[Step]) -> Iterator[tuple[Place, Entry]]:
    answered, logged = {row.pk: row.answers_to for row in whole}, logged_results(steps)
    for step in steps:
        if not step.is_last:
            for entry in (step.as_answer(), *results_of(step, logged)):
                yield (answered[step.turn_id], step.position), entry
