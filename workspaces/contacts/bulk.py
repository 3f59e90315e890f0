"""Writing many contacts in a few queries, by the rules of `services.py`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django.db.models import Value

from workspaces.actors import Actor
from workspaces.contacts.identities import PHONE_FIELDS, phone_identity
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact
from workspaces.contacts.services import apply_changes, contact_changed, note_changes
from workspaces.contacts.sources import Source
from workspaces.models import Workspace
from workspaces.validation import Problems

_COLUMNS = {field.name for field in Contact._meta.fields}
_WRITTEN = [
    *BUILT_IN_FIELDS.values(),
    *("properties", "sources", "search_text", "whatsapp_identity", "is_duplicate", "updated_at"),
]


class Write(NamedTuple):
    contact: Contact
    changes: dict[str, tuple[Any, Any]]


def draft_contact(workspace: Workspace, values: Mapping[str, Any], types: Mapping[str, str]) -> Contact:
    """An unsaved contact with these values, checked as the services check them but for uniqueness. It runs no query."""
    draft, problems = Contact(workspace=workspace), Problems()
    apply_changes(draft, values, problems, types)
    with problems.at():
        draft.clean_fields(exclude=_COLUMNS - {name for name in values if name not in problems})
    problems.raise_if_any()
    return draft


def plan_write(draft: Contact, stored: Contact | None, source: Source) -> Write:
    """The draft as a new contact, or `stored` with the draft's values. What the draft lacks stays as it is."""
    contact, before = (stored, stored.values_by_codename()) if stored else (draft, {})
    if stored:
        for name in BUILT_IN_FIELDS.values():
            new, old = getattr(draft, name), getattr(stored, name)
            is_respelled = name in PHONE_FIELDS and phone_identity(new) == phone_identity(old)
            if new and not is_respelled:
                setattr(stored, name, new)
        stored.properties = stored.properties | draft.properties
    contact.match_whatsapp()
    return Write(contact, note_changes(contact, before, source))


def contacts_write(*, writes: Iterable[Write], actor: Actor, fire_actions: bool) -> None:
    """Call it in the transaction that locked the stored contacts and their properties' types.

    Raises IntegrityError if another write has taken an identity since the matching.
    """
    writes = [write for write in writes if write.changes or write.contact._state.adding]
    contacts = [write.contact for write in writes]
    for contact in contacts[:1]:
        # With no expression among the values, Django sends arrays, and escaping JSON for those is much slower.
        contact.search_text = Value(contact.search_text)
    # An upsert, since `bulk_update` spends milliseconds on each row.
    Contact.objects.bulk_create(contacts, update_conflicts=True, unique_fields=["id"], update_fields=_WRITTEN)
    for contact, changes in writes:
        contact_changed.send(sender=Contact, contact=contact, changes=changes, actor=actor, fire_actions=fire_actions)
