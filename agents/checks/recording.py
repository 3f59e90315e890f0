"""Copying a conversation into a test, and telling it to a model again."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import accumulate, takewhile
from typing import Any, Literal, NamedTuple, TypedDict

from django.db.models import Prefetch

from agents.checks.limits import MAX_KEPT_TURNS
from agents.conversations import confirmations
from agents.conversations.attachments import FORMER_PHOTO, remark_about
from agents.conversations.memory import BY_STAFF, NOTES_ON_FAILURES, customer_text
from agents.conversations.models import Attachment, Author, Conversation, Decision, Message, Step, Turn, TurnStatus
from agents.conversations.rounds import NEVER_SENT, Logged, logged_results, results_of
from agents.limits import MAX_REMEMBERED_CHARS, MAX_REMEMBERED_MESSAGES
from agents.providers import Answer, Entry
from agents.transfer import TRANSFER
from tools.models import Outcome, ToolCall
from tools.models.call import SaveStatus
from workspaces.contacts.models import Contact
from workspaces.contacts.sources import SourceKind, sources_of

# The words of a question and of a handover are the server's, and not the model's.
Ending = Literal["reply", "question", "handover", "failure"]


class Said(TypedDict):
    sequence: int
    """In its conversation."""
    author: str
    text: str
    sent_at: str
    remarks: list[str]
    """What the model is told of its voice notes and photos, which are not kept."""


class RecordedCall(TypedDict):
    number: int
    """From 1, within its turn."""
    step: int
    id: str
    function_name: str
    is_tool: bool
    arguments: str
    outcome: str
    result: str
    confirmed: bool
    """Sent by the customer's yes, and not by the model."""
    dropped_arguments: list[str]
    saved: list[str]
    unsaved: list[str]


class RecordedTurn(TypedDict):
    number: int
    """From 1, within its test."""
    started_at: str
    messages: list[Said]
    """All that was said since the turn before, by the customer, by staff or in a reminder."""
    decision: str
    """What those messages made of an open question."""
    unknown_fields: list[str]
    """The contact's values that were learnt only in this turn or later."""
    calls: list[RecordedCall]
    reply: str
    ending: Ending
    error_code: str


class Recording(NamedTuple):
    turns: list[RecordedTurn]
    is_partial: bool


def record(conversation: Conversation) -> Recording:
    """Its latest ended turns, as many as a live turn could remember."""
    turns = _latest_turns(conversation)
    if not turns:
        return Recording([], is_partial=False)
    # The first turn may answer a reminder, which has no turn.
    since = turns[0].answers_from if turns[0].sequence > 1 else 0
    said = Message.objects.filter(conversation=conversation, position=0, sequence__range=(since, turns[-1].answers_to))
    said = said.prefetch_related(Prefetch("attachments", Attachment.objects.defer("content")))
    messages = list(said.order_by("-sequence")[:MAX_REMEMBERED_MESSAGES])[::-1]
    turns = [turn for turn in turns if messages and turn.answers_to >= messages[0].sequence]
    recorded, after = [], 0
    for number, turn in enumerate(turns, 1):
        recorded.append(_turn(number, turn, [each for each in messages if after < each.sequence <= turn.answers_to]))
        after = turn.answers_to
    if conversation.contact:
        _rewind_contact(recorded, conversation.contact)
    return Recording(recorded, is_partial=bool(turns) and turns[0].sequence > 1)


def _latest_turns(conversation: Conversation) -> list[Turn]:
    ended = Turn.objects.filter(conversation=conversation).exclude(finished_at=None).select_related("decides")
    latest = list(ended.order_by("-sequence")[:MAX_KEPT_TURNS])
    fitting = list(takewhile(lambda size: size <= MAX_REMEMBERED_CHARS, accumulate(turn.size for turn in latest)))
    return latest[: len(fitting) or 1][::-1]


def _turn(number: int, turn: Turn, messages: Sequence[Message]) -> RecordedTurn:
    calls = list(_calls(turn))
    return RecordedTurn(
        number=number,
        started_at=(turn.started_at or turn.created_at).isoformat(),
        messages=list(map(_message, messages)),
        decision=turn.decides.decision if hasattr(turn, "decides") else "",
        unknown_fields=[],
        calls=calls,
        reply=turn.reply,
        ending=_ending(calls) if turn.status == TurnStatus.DONE else "failure",
        error_code=turn.error_code,
    )


def _message(message: Message) -> Said:
    return Said(
        sequence=message.sequence,
        author=message.author,
        text=message.text,
        sent_at=message.created_at.isoformat(),
        remarks=list(map(remark_about, message.attachments.all())),
    )


def has_photo(turn: RecordedTurn) -> bool:
    return any(FORMER_PHOTO in message["remarks"] for message in turn["messages"])


def _calls(turn: Turn) -> Iterator[RecordedCall]:
    steps = list(turn.steps.all())
    logged = logged_results(steps)
    rows = ToolCall.objects.only("dropped_arguments", "saved_to_contact").filter(pk__in=logged)
    details = {str(row.pk): row for row in rows}
    asked_calls = [(step.position, asked) for step in steps for asked in step.calls]
    for number, (position, asked) in enumerate(asked_calls, 1):
        result, row = logged.get(asked["logId"], NEVER_SENT), details.get(asked["logId"], ToolCall())
        yield RecordedCall(
            number=number,
            step=position,
            id=asked["id"],
            function_name=asked["name"],
            is_tool=asked["toolId"] is not None,
            arguments=asked["arguments"],
            outcome=result.outcome,
            result=result.text,
            confirmed="confirmationId" in asked,
            dropped_arguments=row.dropped_arguments,
            saved=[each["field"] for each in row.saved_to_contact if each["status"] == SaveStatus.SAVED],
            unsaved=list(result.unsaved),
        )


def _ending(calls: Sequence[RecordedCall]) -> Ending:
    if any(is_transfer(call) and call["outcome"] == Outcome.SUCCESS for call in calls):
        return "handover"
    return "question" if any(call["outcome"] == Outcome.ASKED for call in calls) else "reply"


def is_transfer(call: RecordedCall) -> bool:
    return call["function_name"] == TRANSFER and not call["is_tool"]


def _rewind_contact(turns: Sequence[RecordedTurn], contact: Contact) -> None:
    """A model that is shown the e-mail before the customer gives it would not save it. Old values are not kept."""
    last_saved_in = {name: turn["number"] for turn in turns for call in turn["calls"] for name in call["saved"]}
    learnt = {name: s.at for name, s in sources_of(contact).items() if s.kind in (SourceKind.CUSTOMER, SourceKind.TOOL)}
    for turn in turns:
        # A source's time has whole seconds.
        start, number = datetime.fromisoformat(turn["started_at"]).replace(microsecond=0), turn["number"]
        turn["unknown_fields"] = [
            name for name, at in learnt.items() if at >= start and last_saved_in.get(name, number) >= number
        ]


def history_of(turns: Sequence[RecordedTurn], zone: tzinfo) -> list[Entry]:
    """The earlier turns as they happened, and then the messages that the last one answers."""
    entries: list[Entry] = []
    for turn in turns:
        entries += _said(turn, zone)
        if turn is turns[-1]:
            break
        for step in dict.fromkeys(call["step"] for call in turn["calls"]):
            calls = [call for call in turn["calls"] if call["step"] == step]
            entries += step_entries(calls, list(map(recorded_result, calls)))
        if turn["reply"]:
            entries.append(Answer(turn["reply"]))
        if note := NOTES_ON_FAILURES.get(turn["error_code"]):
            entries.append(note)
    return entries


def _said(turn: RecordedTurn, zone: tzinfo) -> Iterator[Entry]:
    for message in turn["messages"]:
        if message["author"] == Author.CUSTOMER:
            sent_at = datetime.fromisoformat(message["sent_at"]).astimezone(zone)
            yield customer_text([message["text"], *message["remarks"]], sent_at)
            continue
        if message["author"] == Author.STAFF:
            yield BY_STAFF
        yield Answer(message["text"])
    if turn["decision"] and not any(call["confirmed"] for call in turn["calls"]):
        yield confirmations.NOTES[Decision(turn["decision"])]


def recorded_result(call: RecordedCall) -> Logged:
    return Logged(call["outcome"], call["result"], call["unsaved"])


def step_entries(calls: Sequence[Mapping[str, Any]], results: Sequence[Logged]) -> list[Entry]:
    """A step's answer and its results, worded as in a live turn. The calls have the keys of a RecordedCall."""
    asked = [
        {
            "id": c["id"],
            "name": c["function_name"],
            "arguments": c["arguments"],
            "toolId": c["is_tool"],
            "logId": str(n),
        }
        for n, c in enumerate(calls)
    ]
    step = Step(calls=asked)
    return [step.as_answer(), *results_of(step, {str(n): result for n, result in enumerate(results)})]
