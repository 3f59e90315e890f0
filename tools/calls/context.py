from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from tools.models import Source
from workspaces.contacts.models import Contact
from workspaces.models import Workspace


@dataclass(frozen=True, repr=False)
class Proposal:
    """A checked call with its values frozen, and the question that shows them to the customer."""

    question: str
    arguments: str
    """The JSON of what `prepare` gave."""
    contact: Mapping[str, Any]
    """The contact's values that the request or the question names."""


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
    agreed: Proposal | None = None
    """What the customer confirmed, when that is the call being made."""

    @property
    def has_customer(self) -> bool:
        """Probar and `run/` have nobody to ask for a confirmation."""
        return self.turn_id is not None
