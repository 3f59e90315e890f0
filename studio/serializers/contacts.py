from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from studio.serializers import strict
from studio.serializers.base import ModelSerializer, SchemaField, Text
from studio.serializers.lists import CreatedFilterSet, Filter
from workspaces.contacts.clearing import codenames_being_cleared, drop_values
from workspaces.contacts.identities import normalize_identity
from workspaces.contacts.matching import match_key
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact
from workspaces.contacts.search import search_contacts
from workspaces.contacts.sources import SourceKind

PROPERTY_VALUE = {"type": ["string", "number", "boolean", "null"]}
_SOURCE = {
    "type": "object",
    "properties": {
        "kind": {"type": "string", "enum": SourceKind.values},
        "name": {"type": "string", "description": "Of the agent, tool, person, API key or file."},
        "at": {"type": "string", "format": "date-time"},
    },
    "required": ["kind", "name", "at"],
}


class ContactSerializer(ModelSerializer):
    _being_cleared: list[str] | None = None

    email = Text(required=False, help_text="Stored in lower case, and unique in the workspace.")
    properties = SchemaField(
        {"type": "object", "additionalProperties": PROPERTY_VALUE},
        required=False,
        help_text="Values by the codename of a property definition. A write merges them, and null removes one.",
    )
    sources = SchemaField(
        {"type": "object", "additionalProperties": _SOURCE},
        read_only=True,
        help_text="Where each value came from, by field name or codename. A value of unknown source is left out.",
    )

    class Meta:
        model = Contact
        fields = ["id", *BUILT_IN_FIELDS.values(), "properties", "sources", "created_at", "updated_at"]
        help_texts = {
            "whatsapp_number": "Stored as E.164, and unique in the workspace however it is spelled.",
            "phone_number": "Stored as E.164.",
            "instagram_username": "Stored without the @, and unique in the workspace.",
        }

    def to_representation(self, instance: Contact) -> Any:
        if instance.properties:
            # A list has one serializer for all its rows, and so asks once.
            if self._being_cleared is None:
                self._being_cleared = codenames_being_cleared(instance.workspace_id)
            drop_values(instance, self._being_cleared)
        return super().to_representation(instance)


class IdentityFilter(Filter):
    def __init__(self) -> None:
        super().__init__(strict.CharField(help_text="The contact that has it, however it is written."))

    def filter(self, rows: QuerySet[Any], value: str | None) -> QuerySet[Any]:
        if not value:
            # An empty identity is nobody's, though many contacts store one.
            return rows if value is None else rows.none()
        try:
            stored = normalize_identity(self.field_name, value, self.parent.workspace.country)
        except ValidationError as error:
            raise ValidationError({self.field_name: error}) from None
        return rows.filter(match_key(self.field_name, stored))


class ContactFilters(CreatedFilterSet):
    q = Filter(strict.CharField(help_text="Words in any field, regardless of case and accents."), method="search")
    whatsapp_number = IdentityFilter()
    email = IdentityFilter()
    instagram_username = IdentityFilter()

    def search(self, contacts: QuerySet[Contact], name: str, words: str) -> QuerySet[Contact]:
        return search_contacts(contacts, words)
