from typing import Any

from django.dispatch import receiver

from agents.models import CONTACT_ACCESS_FIELDS, Agent
from agents.services import agent_update
from workspaces.actors import Actor
from workspaces.contacts.services import property_deleted
from workspaces.scoping import locked


@receiver(property_deleted)
def withdraw_access(codename: str, actor: Actor, **kwargs: Any) -> None:
    """Or a new property with the same codename would be open to agents that nobody chose."""
    for agent in Agent.objects.only(*CONTACT_ACCESS_FIELDS).order_by("pk"):
        if codename in (*agent.reads_contact, *agent.writes_contact):
            agent = locked(agent)
            kept = {
                field: [name for name in getattr(agent, field) if name != codename] for field in CONTACT_ACCESS_FIELDS
            }
            agent_update(agent=agent, changes=kept, actor=actor)
