"""E-mailing the team when a customer waits for a person. `Conversation.email_due_at` records that it is owed."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import shared_task
from django.core.mail import EmailMessage
from django.dispatch import receiver
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations.handover import person_wanted
from agents.conversations.models import Conversation
from studio.operations.mail import Mailed, has_mail_server, mail_once, site_link, subject_line
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.models import ATTENDING_ROLES, Membership
from workspaces.scoping import across_workspaces

_SHORTEST_WAIT = timedelta(minutes=1)
_GIVE_UP_AFTER = timedelta(days=1)


@receiver(person_wanted)
def owe_email(conversation: Conversation, **kwargs: Any) -> None:
    if has_mail_server() and not conversation.is_test:
        conversation.email_due_at = timezone.now()
        conversation.save(update_fields=["email_due_at"])
        enqueue(email_team, conversation.workspace_id, conversation.pk)


@shared_task(name="inbox.email_due", queue="background")
def email_due() -> None:
    """Retries, and whatever a dead worker or an emptied queue left."""
    with across_workspaces():
        due = dict(Conversation.objects.filter(email_due_at__lte=timezone.now()).values_list("pk", "workspace"))
    for conversation_id, workspace_id in due.items():
        enqueue(email_team, workspace_id, conversation_id)


@workspace_task(name="inbox.email_team", queue="background")
def email_team(conversation_id: UUID) -> None:
    now, row = timezone.now(), Conversation.objects.filter(pk=conversation_id)
    if not (conversation := row.filter(email_due_at__lte=now).select_related("workspace").first()):
        return
    as_read = row.filter(email_due_at=conversation.email_due_at)
    since = conversation.waiting_since
    if since is None or conversation.assignee_id or now - since > _GIVE_UP_AFTER:
        as_read.update(email_due_at=None)
        return
    # Also the claim: of two workers, one finds the row changed.
    next_try = now + max(_SHORTEST_WAIT, (now - since) / 4)
    if not as_read.update(email_due_at=next_try):
        return
    mailed = mail_once(
        _message(conversation),
        settle=lambda: row.filter(email_due_at=next_try).update(email_due_at=None),
        what=f"The notice to the team about conversation {conversation_id}",
    )
    if mailed is Mailed.REFUSED:
        row.update(email_due_at=next_try)


def _message(conversation: Conversation) -> EmailMessage:
    """Nothing in it comes from the customer: not their name, nor the reason that the agent gave."""
    team = Membership.objects.filter(role__in=ATTENDING_ROLES, user__is_active=True)
    name = " ".join(conversation.workspace.name.split())
    path = reverse("inbox-conversation", args=[conversation.workspace_id, conversation.pk])
    return EmailMessage(
        subject_line(_("Un cliente espera a una persona en %(name)s") % {"name": name}),
        render_to_string("inbox/email.txt", {"name": name, "link": site_link(path)}),
        to=sorted(team.values_list("user__email", flat=True)),
    )
