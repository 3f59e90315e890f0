"""Contacts, and the definitions of their custom properties."""

from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import ModelResource, Operation
from studio.errors import Json
from studio.serializers import strict
from studio.serializers.base import ModelSerializer
from studio.serializers.contacts import ContactFilters, ContactSerializer
from studio.serializers.lists import Filter, FilterSet
from workspaces.contacts import services
from workspaces.contacts.models import CODENAME, Contact, PropertyDefinition, PropertyType


class ContactValuesSerializer(ContactSerializer):
    class Meta(ContactSerializer.Meta):
        nullable = True


class ContactViewSet(ModelResource):
    model = Contact
    serializer_class = ContactSerializer
    create_serializer_class = update_serializer_class = ContactValuesSerializer
    filterset_class = ContactFilters
    examples = {"create": {"firstName": "Ana", "email": "ana@example.com"}, "partial_update": {"lastName": "Paz"}}

    def perform_create(self, values: Json) -> Contact:
        return services.contact_create(workspace=self.workspace, values=values, actor=self.actor)

    def perform_update(self, contact: Contact, changes: Json) -> Contact:
        return services.contact_update(contact=contact, changes=changes, actor=self.actor)

    def perform_destroy(self, contact: Contact) -> None:
        """Its conversations and logged calls are deleted with it."""
        services.contact_delete(contact=contact, actor=self.actor)

    @action(["post"], detail=False, url_path="find-or-create")
    @Operation(
        "findOrCreateContact",
        "Find or create a contact",
        {200: ContactSerializer, 201: ContactSerializer},
        body=ContactValuesSerializer,
    )
    def find_or_create(self, request: Request) -> Response:
        """Looks by `whatsappNumber`, `email` or `instagramUsername`. A contact that is found is left unchanged."""
        contact, created = services.contact_find_or_create(
            workspace=self.workspace, values=self.values, actor=self.actor
        )
        return self.answer(contact, 201 if created else 200)


class PropertyDefinitionSerializer(ModelSerializer):
    codename = serializers.RegexField(
        f"^{CODENAME.pattern}$", help_text="Its name in `{{contact.<codename>}}`. It cannot change."
    )

    class Meta:
        model = PropertyDefinition
        fields = ["id", "codename", "label", "type", "created_at"]
        help_texts = {"label": "The name that people see.", "type": "The type of its values."}


class PropertyDefinitionFilters(FilterSet):
    codename = Filter(strict.CharField(help_text="Exactly this codename."))
    type = Filter(strict.ChoiceField(PropertyType.values))


class PropertyDefinitionViewSet(ModelResource):
    model = PropertyDefinition
    serializer_class = PropertyDefinitionSerializer
    filterset_class = PropertyDefinitionFilters
    examples = {"create": {"codename": "dni", "label": "DNI"}, "partial_update": {"label": "Documento"}}

    def perform_create(self, values: Json) -> PropertyDefinition:
        return services.property_definition_create(workspace=self.workspace, values=values, actor=self.actor)

    def perform_update(self, definition: PropertyDefinition, changes: Json) -> PropertyDefinition:
        """The type can change only while no contact has a value."""
        return services.property_definition_update(definition=definition, changes=changes, actor=self.actor)

    def perform_destroy(self, definition: PropertyDefinition) -> None:
        """Every contact loses its value."""
        services.property_definition_delete(definition=definition, actor=self.actor)
