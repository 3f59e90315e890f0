"""The two halves of a merge: the values that the kept contact gains, and the rows that move to it."""

from collections.abc import Collection, Mapping
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.db import IntegrityError, transaction
from django.db.models import ForeignObjectRel
from django.dispatch import Signal
from django.utils.translation import gettext as _

from workspaces.contacts.identities import phone_identity
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact
from workspaces.contacts.sources import Source, sources_of
from workspaces.validation import refusal

# Sent inside the merge's transaction with `contact` and `duplicate`, before any row moves. An app whose rows are
# unique for each contact settles here those that both have. A receiver may refuse the merge with a ValidationError.
contacts_merging = Signal()


def gained_values(contact: Contact, duplicate: Contact, codenames: Collection[str]) -> dict[str, Any]:
    """What `contact` lacks and `duplicate` has, as changes for the service. `codenames` are the existing properties."""
    gained: dict[str, Any] = {
        name: getattr(duplicate, name)
        for name in BUILT_IN_FIELDS.values()
        if getattr(duplicate, name) and not getattr(contact, name)
    }
    is_second_line = phone_identity(duplicate.whatsapp_number) not in ("", phone_identity(contact.whatsapp_number))
    if contact.whatsapp_number and is_second_line and not contact.phone_number:
        gained.setdefault("phone_number", duplicate.whatsapp_number)
    gained["properties"] = {
        name: value
        for name, value in duplicate.properties.items()
        if name in codenames and name not in contact.properties
    }
    return gained


def gained_sources(duplicate: Contact, gained: Mapping[str, Any]) -> dict[str, Source | None]:
    """By codename, the source that each of the `gained_values` had."""
    theirs = sources_of(duplicate)
    if not duplicate.phone_number and "whatsappNumber" in theirs:
        theirs["phoneNumber"] = theirs["whatsappNumber"]
    built_in = [codename for codename, column in BUILT_IN_FIELDS.items() if column in gained]
    return {codename: theirs.get(codename) for codename in [*built_in, *gained["properties"]]}


def relations() -> list[ForeignObjectRel]:
    """Every foreign key to a contact, whichever app declares it."""
    fields = Contact._meta.get_fields(include_hidden=True)
    return [field for field in fields if isinstance(field, ForeignObjectRel) and not field.many_to_many]


def move_relations(duplicate: Contact, contact: Contact) -> None:
    # The strongest lock, or a row added after its kind has moved would be deleted with the duplicate.
    Contact.objects.select_for_update().get(pk=duplicate.pk)
    contacts_merging.send(sender=Contact, contact=contact, duplicate=duplicate)
    for relation in relations():
        model, name = relation.field.model, relation.field.name
        try:
            with transaction.atomic():
                model._base_manager.filter(**{name: duplicate}).update(**{name: contact})
        except IntegrityError:
            message = _("No se pueden unir: los dos tienen %(rows)s que no pueden ser de un mismo contacto.")
            raise refusal(NON_FIELD_ERRORS, "conflict", message % {"rows": model._meta.verbose_name_plural}) from None
