"""What conversations do when contacts are merged, calls end and members leave."""

from functools import partial
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agents.conversations.models import Conversation, Turn, TurnStatus, note_failure
from tools.calls.log import call_ended
from tools.models import ToolCall
from workspaces.background.database import retry_write
from workspaces.contacts.merging import contacts_merging
from workspaces.contacts.models import Contact
from workspaces.members import member_stopped_attending
from workspaces.models import Membership
from workspaces.validation import refusal


@receiver(contacts_merging)
def refuse_during_turn(duplicate: Contact, **kwargs: Any) -> None:
    """A running turn holds the contact that it began with, and would fail once that is deleted."""
    if Turn.objects.filter(conversation__contact=duplicate, status=TurnStatus.RUNNING).exists():
        message = _("Un agente le está respondiendo a este contacto. Vuelve a intentarlo en unos segundos.")
        raise refusal(NON_FIELD_ERRORS, "busy", message)


@receiver(call_ended)
def note_failed_call(record: ToolCall, **kwargs: Any) -> None:
    if record.failed and record.conversation_id:
        retry_write(partial(note_failure, record.conversation_id))


@receiver(member_stopped_attending)
def release_their_conversations(membership: Membership, **kwargs: Any) -> None:
    """They stay with the team, for anyone to take."""
    Conversation.objects.filter(assignee=membership.user_id).update(assignee=None, taken_at=None)
