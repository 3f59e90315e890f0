"""What conversations do when they begin, contacts are merged, calls end and members leave."""

from functools import partial
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agents.conversations.models import Conversation, Turn, TurnStatus, count_activity, note_failure
from agents.usage.activity import count_call
from agents.usage.models import Kind
from tools.calls.log import call_ended
from tools.models import ToolCall
from workspaces.background.database import retry_write
from workspaces.contacts.merging import contacts_merging
from workspaces.contacts.models import Contact
from workspaces.members import member_stopped_attending
from workspaces.models import Membership
from workspaces.validation import refusal


@receiver(post_save, sender=Conversation)
def count_new_conversation(instance: Conversation, created: bool, raw: bool, **kwargs: Any) -> None:
    if created and not raw:
        count_activity(instance, Kind.CONVERSATION, instance.created_at)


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


@receiver(call_ended)
def count_ended_call(record: ToolCall, **kwargs: Any) -> None:
    count_call(record)


@receiver(member_stopped_attending)
def release_their_conversations(membership: Membership, **kwargs: Any) -> None:
    """They stay with the team, for anyone to take."""
    Conversation.objects.filter(assignee=membership.user_id).update(assignee=None, taken_at=None)
