"""Where each of a contact's values came from, and when. It is one column of the contact, so a bulk write can set it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workspaces.actors import Actor, Door
from workspaces.contacts.models import Contact


class SourceKind(models.TextChoices):
    CUSTOMER = "customer", _("Lo dijo el cliente")
    CHANNEL = "channel", _("Lo informó el canal")
    TOOL = "tool", _("De una herramienta")
    PERSON = "person", _("Lo escribió una persona")
    API = "api", _("Llegó por la API")
    IMPORT = "import", _("De una importación")


@dataclass(frozen=True)
class Source:
    kind: SourceKind
    name: str = ""
    """Of the agent that was told, the channel, the tool, the person, the API key or the file, as it then was."""
    at: datetime = field(default_factory=timezone.now)


def source_of_actor(actor: Actor) -> Source | None:
    """None for the system's own writes, which have no source unless they name one."""
    if actor.door is Door.SYSTEM:
        return None
    return Source(SourceKind.API if actor.door in (Door.API, Door.MCP) else SourceKind.PERSON, actor.label)


def record_source(contact: Contact, codenames: Iterable[str], source: Source | None) -> None:
    """Note in `contact.sources`, without saving, that these values just changed. An empty value has no source."""
    entry = source and {"kind": source.kind.value, "name": source.name, "at": source.at.isoformat(timespec="seconds")}
    values = contact.values_by_codename()
    noted = contact.sources | dict.fromkeys(codenames, entry)
    contact.sources = {codename: each for codename, each in noted.items() if each and codename in values}


def sources_of(contact: Contact) -> dict[str, Source]:
    """By codename. A value whose source is not known is left out."""
    return {
        codename: Source(SourceKind(entry["kind"]), entry["name"], datetime.fromisoformat(entry["at"]))
        for codename, entry in contact.sources.items()
    }
