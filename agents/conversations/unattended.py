"""Giving a conversation back to its agent when no person has answered it in time."""

from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.conversations.models import Conversation, Mode
from agents.conversations.services import conversation_update
from agents.models import Agent
from workspaces.actors import SYSTEM
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces

_PER_TASK = 200


@shared_task(name="conversations.return_due", queue="background")
def return_due() -> None:
    with across_workspaces():
        waited_for = Conversation.objects.filter(waiting_since__isnull=False).values("agent")
        for agent in Agent.objects.filter(pk__in=waited_for, return_after_minutes__isnull=False).defer("prompt"):
            if _unattended(agent).exists():
                enqueue(return_to_agent, agent.workspace_id, agent.pk)


@workspace_task(name="conversations.return_to_agent", queue="background")
def return_to_agent(agent_id: UUID) -> None:
    for agent in Agent.objects.filter(pk=agent_id, return_after_minutes__isnull=False):
        for conversation_id in list(_unattended(agent).values_list("pk", flat=True)[:_PER_TASK]):
            with transaction.atomic():
                # Asked again under the lock, since a person may have answered meanwhile.
                for conversation in _unattended(agent).filter(pk=conversation_id).select_for_update(no_key=True):
                    conversation_update(conversation=conversation, changes={"mode": Mode.AGENT}, actor=SYSTEM)


def _unattended(agent: Agent) -> QuerySet[Conversation]:
    """Whoever has just taken one gets the whole time to answer it."""
    cutoff = timezone.now() - timedelta(minutes=agent.return_after_minutes or 0)
    return Conversation.objects.filter(agent=agent, waiting_since__lte=cutoff).exclude(taken_at__gt=cutoff)
