from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.api.tools import SIGNING_SECRET
from studio.shapes.inputs import Input, as_boolean, as_text
from studio.shapes.listing import Listing, where
from studio.shapes.schema import ID, TIMES, Shape, boolean, text
from studio.shapes.tool_settings import HEADERS
from tools.actions.models import PropertyAction
from tools.actions.services import action_create, action_delete, action_rotate_secret, action_update
from tools.limits import MAX_URL_CHARS

_FIELDS = {
    "name": text("The name that people see.", minLength=1, maxLength=100),
    "codename": text("The property to watch: a built-in one, such as `email`, or a definition's codename."),
    "whenValue": {
        "type": ["string", "number", "boolean", "null"],
        "description": "Fire only on a change to this value. Null is any change.",
    },
    "url": text("A public HTTPS URL. A new host or port needs every header value again.", maxLength=MAX_URL_CHARS),
    "headers": HEADERS,
    "enabled": boolean("Switching it off cancels the deliveries that are waiting."),
}
_ACTION = Shape("PropertyAction", {**ID, **_FIELDS, **TIMES})
_ACTIONS = Listing(
    _ACTION,
    {
        "codename": where("codename", as_text(text("Watching this property."))),
        "enabled": where("enabled", as_boolean(boolean("Enabled, or disabled."))),
    },
)
_NEW = Input(
    _FIELDS,
    ["name", "codename", "url"],
    "NewPropertyAction",
    {"name": "Avisar al CRM", "codename": "email", "url": "https://crm.example.com/avisos"},
)
_CHANGES = Input(_FIELDS, title="PropertyActionChanges", example={"enabled": True})


class ActionList(Resource):
    @operation("listPropertyActions", "List property actions", {200: _ACTIONS.schema}, query=_ACTIONS.input)
    def get(self, request: Request) -> Response:
        return self.page(_ACTIONS, PropertyAction.objects.all())

    @operation("createPropertyAction", "Create a property action", {201: _ACTION.schema}, body=_NEW)
    def post(self, request: Request) -> Response:
        action = action_create(workspace=self.caller.workspace, values=self.values, actor=self.caller.actor)
        return Response(_ACTION.of(action), 201)


class ActionDetail(Resource):
    @operation("getPropertyAction", "Read a property action", {200: _ACTION.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(_ACTION.of(PropertyAction.objects.get(pk=pk)))

    @operation("updatePropertyAction", "Change a property action", {200: _ACTION.schema}, body=_CHANGES)
    def patch(self, request: Request, pk: UUID) -> Response:
        action = action_update(action=PropertyAction.objects.get(pk=pk), changes=self.values, actor=self.caller.actor)
        return Response(_ACTION.of(action))

    @operation("deletePropertyAction", "Delete a property action", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Its deliveries are deleted with it."""
        action_delete(action=PropertyAction.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


class ActionSigningSecret(Resource):
    @operation("rotateActionSigningSecret", "Make a new signing secret", {200: SIGNING_SECRET})
    def post(self, request: Request, pk: UUID) -> Response:
        """For a Standard Webhooks verifier. A secret shown earlier keeps signing beside it for 24 hours."""
        action = PropertyAction.objects.get(pk=pk)
        return Response({"secret": action_rotate_secret(action=action, actor=self.caller.actor)})


urlpatterns = [
    path("property-actions/", ActionList.as_view(), name="api-actions"),
    path("property-actions/<uuid:pk>/", ActionDetail.as_view(), name="api-action"),
    path("property-actions/<uuid:pk>/signing-secret/", ActionSigningSecret.as_view(), name="api-action-signing-secret"),
]
