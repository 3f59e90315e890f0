"""What each kind of channel adds to the shared inbound path and outbox, in no service's format."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.channels.models import Address, Channel, Progress, Send
from agents.conversations.confirmations import Button
from workspaces.validation import Problems

Json = dict[str, Any]
WINDOW_CLOSED = "window_closed"
# The one problem of a channel that a successful send does not disprove.
NOT_RENEWED = gettext_lazy("El token no se ha podido renovar en un mes. Pega uno nuevo antes de que venza.")


@dataclass(frozen=True)
class Sender:
    """A customer, as the channel vouches for them. It has a key, a phone or both."""

    key: str = ""
    phone: str = ""
    name: str = ""
    contact_id: UUID | None = None
    """The contact that the business itself says they are."""
    username: str = ""
    """On Instagram."""


@dataclass(frozen=True)
class Media:
    kind: str
    """`audio` or `image`."""
    reference: str
    """What `Service.fetch_media` needs."""


@dataclass(frozen=True)
class Incoming:
    """A customer's message. Whatever is not text has been described in `text`."""

    sender: Sender
    remote_id: str
    text: str
    at: datetime
    button: Button | None = None
    media: tuple[Media, ...] = ()
    quotes: str = ""
    """The service's id for the message that it replies to."""
    seen: int | None = None
    """The sequence of the last message on their screen, where the channel knows it."""


@dataclass(frozen=True)
class Echo:
    """What the business's staff wrote to `customer` from the service's own app."""

    customer: Sender
    remote_id: str
    text: str
    at: datetime


@dataclass(frozen=True)
class Report:
    """News of one of our sends, named by the service's id for it or by ours."""

    progress: Progress
    remote_id: str = ""
    send_id: UUID | None = None
    error_code: str = ""
    error: str = ""
    needs_admin: bool = False
    covers_earlier: bool = False
    """The service reports only the latest of those that were read."""


@dataclass(frozen=True)
class Edit:
    """`remote_id` names the earlier message, as it does in a deletion and a reaction."""

    customer: Sender
    remote_id: str
    text: str
    at: datetime


@dataclass(frozen=True)
class Deletion:
    customer: Sender
    remote_id: str
    at: datetime
    by_staff: bool = False


@dataclass(frozen=True)
class Reaction:
    customer: Sender
    remote_id: str
    emoji: str
    """Empty when it is taken back."""


@dataclass(frozen=True)
class Renumbering:
    """A customer has a new number, a new key or both."""

    old: Sender
    new: Sender


Event = Incoming | Echo | Report | Edit | Deletion | Reaction | Renumbering


class NotSent(Exception):
    """The service did not take the message. `reason` is for staff, in Spanish."""

    def __init__(self, code: str, reason: str, *, retry: bool = False, needs_admin: bool = False) -> None:
        super().__init__(code)
        self.code, self.reason, self.retry, self.needs_admin = code, reason, retry, needs_admin


class MaybeSent(Exception):
    """The request may have arrived, so it must not be made again."""


class NoFile(Exception):
    """`reason` is for staff, in Spanish. `code` is `too_large` for a file past the limit."""

    def __init__(self, code: str, reason: str, *, retry: bool = False) -> None:
        super().__init__(code)
        self.code, self.reason, self.retry = code, reason, retry


def window_closed(window: timedelta | None = None) -> NotSent:
    time = _("%(days)s días") % {"days": window.days} if window and window.days > 1 else _("24 horas")
    return NotSent(WINDOW_CLOSED, _("Pasaron más de %(time)s desde el último mensaje del cliente.") % {"time": time})


class Service(Protocol):
    """The package of one kind. `kinds.py` lists them."""

    FIELDS: tuple[str, ...]
    """Those that it takes, apart from `name`, `agent_id` and `merge_seconds`."""
    WINDOW: timedelta | None
    """How long after the customer's last message the agent may reply."""

    def staff_window(self, channel: Channel) -> timedelta | None:
        """The same for a person."""

    def configure(self, channel: Channel, changes: Mapping[str, Any], problems: Problems) -> None:
        """Check `changes` and set them on the unsaved channel. No transaction is open, so it may ask the service."""

    def parse(self, channel: Channel, payload: Any) -> list[Event]:
        """The events in a webhook that belong to this channel, oldest first. It asks the service nothing."""

    def parts(self, text: str, confirmation_id: UUID | None) -> list[Json]:
        """A reply in Markdown, converted and split to fit. A confirmation's has buttons."""

    def send(self, send: Send) -> str:
        """Returns the service's id for it, or raises NotSent or MaybeSent."""

    def identify(self, channel: Channel, sender: Sender) -> Sender:
        """With whatever more the service tells of them when asked. It never fails."""

    def acknowledge(self, address: Address, remote_id: str) -> None:
        """Show the customer that their message was read and a reply is coming. It may raise as `send` does."""

    def fetch_media(self, channel: Channel, reference: str, max_bytes: int) -> bytes:
        """Download it, or raise NoFile. No transaction may be open."""
