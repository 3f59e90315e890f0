"""Contacts, and the definitions of their custom properties."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import ModelResource, Operation, Services
from studio.api.sheets import SheetsMixin
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Serializer, referenced
from studio.serializers.contacts import ContactFilters, ContactSerializer
from studio.serializers.lists import Filter, FilterSet
from workspaces.contacts import services
from workspaces.contacts.models import CODENAME, Contact, PropertyDefinition, PropertyType


class ContactValuesSerializer(ContactSerializer):
    class Meta(ContactSerializer.Meta):
        nullable = True


class MergeContactSerializer(Serializer):
    contact_id = strict.UUIDField(help_text="The same person's other contact, which is deleted.")


class ContactViewSet(SheetsMixin, ModelResource):
    model = Contact
    services = Services("contact", services.contact_create, services.contact_update, services.contact_delete)
    serializer_class = ContactSerializer
    create_serializer_class = update_serializer_class = ContactValuesSerializer
    filterset_class = ContactFilters
    descriptions = {"destroy": "Its conversations and logged calls are deleted with it."}
    examples = {"create": {"firstName": "Ana", "email": "ana@example.com"}, "partial_update": {"lastName": "Paz"}}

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

    @action(["post"], detail=True)
    @Operation(
        "mergeContact", "Merge another contact into this one", {200: ContactSerializer}, body=MergeContactSerializer
    )
    def merge(self, request: Request, pk: UUID) -> Response:
        """This one keeps its values, and gains those that it lacks and everything that belonged to the other."""
        contact = self.get_object()
        duplicate = referenced(Contact, self.values["contact_id"], "contact_id")
        return self.answer(services.contact_merge(contact=contact, duplicate=duplicate, actor=self.actor))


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
    services = Services(
        "definition",
        services.property_definition_create,
        services.property_definition_update,
        services.property_definition_delete,
    )
    serializer_class = PropertyDefinitionSerializer
    filterset_class = PropertyDefinitionFilters
    descriptions = {
        "partial_update": "The type can change only while no contact has a value.",
        "destroy": "Every contact loses its value.",
    }
    examples = {"create": {"codename": "dni", "label": "DNI"}, "partial_update": {"label": "Documento"}}
