"""An open conversation: its messages, whether it can be answered, its contact and what the agent did."""

from typing import Any

from django.utils.text import capfirst

from agents.channels import outbox
from agents.channels.kinds import service_of
from agents.channels.models import Address
from agents.channels.protocol import WINDOW_CLOSED, window_closed
from agents.conversations.models import Conversation
from agents.conversations.transcripts import openings
from agents.functions import agent_functions
from studio.web.inbox.listing import channel_label
from studio.web.shared.access import WorkspaceRequest
from studio.web.shared.transcripts import shown_entries
from tools.models import Outcome, ToolCall
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyDefinition
from workspaces.contacts.sources import Source, sources_of
from workspaces.contacts.values import display_value

SHOWN_ENTRIES = 30
# An open page keeps what it has shown as more arrives, up to this many.
MAX_SHOWN_ENTRIES = 100
SHOWN_CALLS = 10


def thread(request: WorkspaceRequest, conversation: Conversation) -> dict[str, Any]:
    address = Address.objects.filter(conversation=conversation).select_related("channel").first()
    return {
        "conversation": conversation,
        "channel_label": channel_label(conversation),
        "address": address,
        "window_ends_at": address and outbox.window_ends_at(address),
        "why_closed": address and window_closed(service_of(address.channel).staff_window(address.channel)).reason,
        "obstacle": _obstacle(request, conversation, address),
        "details": _details(conversation.contact) if conversation.contact else [],
        **_messages(request, conversation),
        **_calls(conversation),
    }


def _obstacle(request: WorkspaceRequest, conversation: Conversation, address: Address | None) -> str:
    """Why this person cannot reply now, if they cannot."""
    if not request.can_attend:
        return "viewer"
    if conversation.channel_id and address is None:
        return "channel_gone"
    if conversation.assignee_id not in (None, request.user.pk):
        return "held"
    return WINDOW_CLOSED if address and not outbox.window_is_open(address) else ""


def _messages(request: WorkspaceRequest, conversation: Conversation) -> dict[str, Any]:
    since, until = number_in(request.GET.get("desde")), number_in(request.GET.get("hasta"))
    every = openings(conversation)
    wanted = every.filter(sequence__lt=until) if until else every.filter(sequence__gte=since)
    shown = list(wanted.reverse()[: MAX_SHOWN_ENTRIES if since and not until else SHOWN_ENTRIES])[::-1]
    first = shown[0].sequence if shown else 0
    return {
        "entries": shown_entries(shown),
        "first_shown": first,
        "has_earlier": every.filter(sequence__lt=first).exists(),
        "shows_latest": not until,
    }


def number_in(text: str | None) -> int:
    return int(text[:9]) if text and text.isdecimal() else 0


def _details(contact: Contact) -> list[tuple[str, str, Source | None]]:
    """Each value that the contact has, with its label and where it came from."""
    values = {
        codename: (capfirst(str(Contact._meta.get_field(column).verbose_name)), getattr(contact, column))  # type: ignore[union-attr]
        for codename, column in BUILT_IN_FIELDS.items()
    }
    for each in PropertyDefinition.objects.filter(codename__in=contact.properties).order_by("created_at"):
        values[each.codename] = (each.label, display_value(each.type, contact.properties[each.codename]))
    sources = sources_of(contact)
    return [(label, value, sources.get(codename)) for codename, (label, value) in values.items() if value]


def _calls(conversation: Conversation) -> dict[str, Any]:
    calls = ToolCall.objects.filter(conversation_id=conversation.pk).exclude(outcome=Outcome.ASKED)
    latest = list(calls.order_by("-created_at")[:SHOWN_CALLS])
    functions = agent_functions(conversation.agent) if conversation.agent and conversation.turn_count else []
    # Reversed, since a stored tool keeps a name that a later kind also has.
    return {"calls": latest, "function_names": {each.function_name: each.name for each in reversed(functions)}}
