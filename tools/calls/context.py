from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from tools.models import Source
from workspaces.contacts.models import Contact
from workspaces.models import Workspace


@dataclass(frozen=True)
class CallContext:
    """Everything that a call knows about who is asking."""

    workspace: Workspace
    source: Source
    deadline: datetime
    """Nothing is sent after this, however long the task waited."""
    contact: Contact | None = None
    agent_id: UUID | None = None
    conversation_id: UUID | None = None
    turn_id: UUID | None = None
