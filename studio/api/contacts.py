from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.shapes.contacts import CONTACT, CONTACT_FIELDS, CONTACTS
from studio.shapes.inputs import Input
from studio.shapes.schema import nullable
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_create, contact_delete, contact_find_or_create, contact_update

_VALUES = Input(
    {name: nullable(rule) for name, rule in CONTACT_FIELDS.items()},
    title="ContactValues",
    example={"firstName": "Ana", "email": "ana@example.com"},
)


class ContactList(Resource):
    @operation("listContacts", "List contacts", {200: CONTACTS.schema}, query=CONTACTS.input)
    def get(self, request: Request) -> Response:
        return self.page(CONTACTS, Contact.objects.all())

    @operation("createContact", "Create a contact", {201: CONTACT.schema}, body=_VALUES)
    def post(self, request: Request) -> Response:
        contact = contact_create(workspace=self.caller.workspace, values=self.values, actor=self.caller.actor)
        return Response(CONTACT.of(contact), 201)


class ContactFindOrCreate(Resource):
    @operation(
        "findOrCreateContact", "Find or create a contact", {200: CONTACT.schema, 201: CONTACT.schema}, body=_VALUES
    )
    def post(self, request: Request) -> Response:
        """Looks by `whatsappNumber`, `email` or `instagramUsername`. A contact that is found is left unchanged."""
        contact, created = contact_find_or_create(
            workspace=self.caller.workspace, values=self.values, actor=self.caller.actor
        )
        return Response(CONTACT.of(contact), 201 if created else 200)


class ContactDetail(Resource):
    @operation("getContact", "Read a contact", {200: CONTACT.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(CONTACT.of(Contact.objects.get(pk=pk)))

    @operation("updateContact", "Change a contact", {200: CONTACT.schema}, body=_VALUES)
    def patch(self, request: Request, pk: UUID) -> Response:
        contact = contact_update(contact=Contact.objects.get(pk=pk), changes=self.values, actor=self.caller.actor)
        return Response(CONTACT.of(contact))

    @operation("deleteContact", "Delete a contact", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Its conversations and logged calls are deleted with it."""
        contact_delete(contact=Contact.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


urlpatterns = [
    path("contacts/", ContactList.as_view(), name="api-contacts"),
    path("contacts/find-or-create/", ContactFindOrCreate.as_view(), name="api-contact-find-or-create"),
    path("contacts/<uuid:pk>/", ContactDetail.as_view(), name="api-contact"),
]
