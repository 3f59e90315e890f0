from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.shapes.inputs import Input, as_choice, as_text
from studio.shapes.listing import Listing, where
from studio.shapes.schema import CREATED, ID, Shape, choice, text
from workspaces.contacts.models import PropertyDefinition, PropertyType
from workspaces.contacts.services import (
    property_definition_create,
    property_definition_delete,
    property_definition_update,
)

_FIELDS = {
    "codename": text("Its name in `{{contact.<codename>}}`. It cannot change.", pattern="^[A-Za-z][A-Za-z0-9_]{0,63}$"),
    "label": text("The name that people see.", minLength=1, maxLength=100),
    "type": choice("The type of its values.", PropertyType.values),
}
_DEFINITION = Shape("PropertyDefinition", {**ID, **_FIELDS, **CREATED})
_DEFINITIONS = Listing(
    _DEFINITION,
    {
        "codename": where("codename", as_text(text("Exactly this codename."))),
        "type": where("type", as_choice(_FIELDS["type"])),
    },
)
_NEW = Input(_FIELDS, ["codename", "label"], "NewPropertyDefinition", {"codename": "dni", "label": "DNI"})
_CHANGES = Input(_FIELDS, title="PropertyDefinitionChanges", example={"label": "Documento"})


class DefinitionList(Resource):
    @operation("listPropertyDefinitions", "List properties", {200: _DEFINITIONS.schema}, query=_DEFINITIONS.input)
    def get(self, request: Request) -> Response:
        return self.page(_DEFINITIONS, PropertyDefinition.objects.all())

    @operation("createPropertyDefinition", "Define a contact property", {201: _DEFINITION.schema}, body=_NEW)
    def post(self, request: Request) -> Response:
        definition = property_definition_create(
            workspace=self.caller.workspace, values=self.values, actor=self.caller.actor
        )
        return Response(_DEFINITION.of(definition), 201)


class DefinitionDetail(Resource):
    @operation("getPropertyDefinition", "Read a property", {200: _DEFINITION.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(_DEFINITION.of(PropertyDefinition.objects.get(pk=pk)))

    @operation("updatePropertyDefinition", "Change a property", {200: _DEFINITION.schema}, body=_CHANGES)
    def patch(self, request: Request, pk: UUID) -> Response:
        """The type can change only while no contact has a value."""
        definition = property_definition_update(
            definition=PropertyDefinition.objects.get(pk=pk), changes=self.values, actor=self.caller.actor
        )
        return Response(_DEFINITION.of(definition))

    @operation("deletePropertyDefinition", "Delete a property", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Every contact loses its value."""
        property_definition_delete(definition=PropertyDefinition.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


urlpatterns = [
    path("property-definitions/", DefinitionList.as_view(), name="api-properties"),
    path("property-definitions/<uuid:pk>/", DefinitionDetail.as_view(), name="api-property"),
]
