"""Holding a call back until the customer has agreed to it."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import Any

from tools.bounded_json import compact
from tools.calls.arguments import Arguments
from tools.calls.context import CallContext, Proposal
from tools.calls.results import CallRefused
from tools.limits import MAX_QUESTION_CHARS
from tools.models import Outcome, Tool
from tools.rules.templates import contact_names_by_setting
from tools.templating.placeholders import Unsendable
from tools.templating.questions import label_of, listed_question, written_question

CHANGED = (
    "Nothing was sent: the customer confirmed, but the tool or the record changed after they were asked. "
    "Tell them that it is not done, and call the function again if they still want it"
)


class NeedsConfirmation(Exception):
    def __init__(self, proposal: Proposal) -> None:
        self.proposal = proposal


def require_agreement(
    context: CallContext, question: str, arguments: Arguments, contact: Mapping[str, Any] | None = None
) -> None:
    """Comes just before a write. Returns only if the customer has said yes to this very question."""
    if context.agreed is None:
        if len(question) > MAX_QUESTION_CHARS:
            raise _too_long()
        raise NeedsConfirmation(Proposal(question, compact(arguments), contact or {}))
    if question != context.agreed.question:
        raise CallRefused(Outcome.CHANGED, CHANGED)


def named_contact_values(settings: Mapping[str, Any], contact: Mapping[str, Any]) -> dict[str, Any]:
    return {name: contact.get(name) for names in contact_names_by_setting(settings).values() for name in names}


def question_of(tool: Tool, arguments: Arguments, contact: Mapping[str, Any], zone: tzinfo) -> str:
    try:
        written = written_question(tool.settings["confirm"].get("question", ""), arguments, contact, zone)
    except Unsendable:
        raise _too_long() from None
    # Fixed parameters are the business's own, and may hold ids or keys.
    fixed = {row["name"] for row in tool.settings.get("boundParameters", [])}
    shown = [name for name in arguments if name not in fixed]
    labels = [label_of(name) for name in shown]
    # Two names with one label would hide a value.
    labels = labels if len(set(labels)) == len(labels) else shown
    return written or listed_question(tool.name, dict(zip(labels, map(arguments.get, shown), strict=True)), zone)


def _too_long() -> CallRefused:
    sentence = f"Nothing was sent: a customer cannot be asked to confirm more than {MAX_QUESTION_CHARS} characters"
    return CallRefused(Outcome.INVALID_ARGUMENTS, sentence)
