"""Taking a deleted property's values out of the contacts, a batch at a time. Those not yet reached are hidden."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from workspaces.contacts.models import Contact, DeletedProperty
from workspaces.contacts.search import search_text_of
from workspaces.deleting import BATCH_ROWS


def codenames_being_cleared(workspace_id: UUID) -> list[str]:
    return list(DeletedProperty._base_manager.filter(workspace=workspace_id).values_list("codename", flat=True))


def hide_deleted_values(contact: Contact | None) -> None:
    """Call before showing, sending or saving a contact's properties. It changes only this copy."""
    if contact and contact.properties:
        drop_values(contact, codenames_being_cleared(contact.workspace_id))


def drop_values(contact: Contact, codenames: Collection[str]) -> None:
    for codename in codenames:
        contact.properties.pop(codename, None)
        contact.sources.pop(codename, None)


@transaction.atomic
def clear_batch(deleted_id: UUID, *, skip_locked: bool = False) -> DeletedProperty | None:
    """Returns the deleted property while more values may be left."""
    deleted = DeletedProperty.objects.select_for_update(skip_locked=skip_locked).filter(pk=deleted_id).first()
    if deleted is None:
        return None
    holders = Contact.objects.filter(properties__has_key=deleted.codename)
    ahead = holders.filter(created_at__gte=deleted.cleared_until) if deleted.cleared_until else holders
    batch = dict(ahead.order_by("created_at").values_list("pk", "created_at")[:BATCH_ROWS])
    # In the order of their ids, as a merge locks them.
    contacts = list(holders.filter(pk__in=batch).order_by("pk").select_for_update(no_key=True))
    for contact in contacts:
        drop_values(contact, [deleted.codename])
        contact.search_text = search_text_of(contact)
    Contact.objects.bulk_update(contacts, ["properties", "sources", "search_text"])
    if len(batch) < BATCH_ROWS:
        deleted.delete()
        return None
    deleted.cleared_until = max(batch.values())
    deleted.save(update_fields=["cleared_until"])
    return deleted


def finish_clearing(codename: str) -> None:
    """A new property must not inherit the values of a deleted one with its codename."""
    for deleted_id in DeletedProperty.objects.filter(codename=codename).values_list("pk", flat=True):
        while clear_batch(deleted_id):
            pass
