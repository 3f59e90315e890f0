from typing import Any

from django.db.models import QuerySet

from studio.shapes.inputs import as_text
from studio.shapes.listing import CREATED_FILTERS, Filter, Listing
from studio.shapes.schema import ID, TIMES, Shape, mapping, text, to_camel
from workspaces.contacts.identities import normalize_identity
from workspaces.contacts.models import IDENTITY_FIELDS
from workspaces.contacts.search import search_contacts
from workspaces.models import Workspace

CONTACT_FIELDS = {
    "firstName": text("Given name.", maxLength=150),
    "lastName": text("Family name.", maxLength=150),
    "whatsappNumber": text("Stored as E.164, and unique in the workspace."),
    "phoneNumber": text("Stored as E.164."),
    "email": text("Stored in lower case, and unique in the workspace."),
    "instagramUsername": text("Stored without the @, and unique in the workspace."),
    "properties": mapping(
        "Values by the codename of a property definition. A write merges them, and null removes one.",
        {"type": ["string", "number", "boolean", "null"]},
    ),
}
CONTACT = Shape("Contact", {**ID, **CONTACT_FIELDS, **TIMES})


def _by_identity(column: str) -> Filter:
    def narrow(rows: QuerySet[Any], typed: str, workspace: Workspace) -> QuerySet[Any]:
        # An empty identity is nobody's, though many contacts store one.
        return rows.filter(**{column: normalize_identity(column, typed, workspace.country)}) if typed else rows.none()

    return Filter(as_text(text("The contact that has it, however it is written.")), narrow)


CONTACTS = Listing(
    CONTACT,
    {
        "q": Filter(
            as_text(text("Words in any field, regardless of case and accents.")),
            lambda rows, words, workspace: search_contacts(rows, words),
        ),
        **{to_camel(column): _by_identity(column) for column in IDENTITY_FIELDS},
        **CREATED_FILTERS,
    },
)
