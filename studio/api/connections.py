from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.shapes.connections import BOOKING_CHOICES, CONNECTION, CONNECTIONS, PROVIDER
from studio.shapes.inputs import Input
from studio.shapes.schema import text
from tools.integrations.models import Connection
from tools.integrations.services import connection_create, connection_delete, connection_test, connection_update
from tools.integrations.status import status_of

_NEW = Input(
    {
        "provider": PROVIDER,
        "accessToken": text("Checked against the service before it is kept. It is never shown again."),
        "storeId": {"type": ["string", "integer"], "description": "Required for Tienda Nube."},
        "locationId": text("Required for GoHighLevel."),
        **BOOKING_CHOICES,
    },
    ["provider", "accessToken"],
    "NewConnection",
    {"provider": "tiendanube", "storeId": "1234567", "accessToken": "your-token"},
)
_CHANGES = Input(BOOKING_CHOICES, title="ConnectionChanges", example={"allowChatBooking": True})


def _shown(connection: Connection, status: int = 200) -> Response:
    return Response(CONNECTION.of(status_of(connection)), status)


class ConnectionList(Resource):
    @operation("listConnections", "List connections", {200: CONNECTIONS.schema}, query=CONNECTIONS.input)
    def get(self, request: Request) -> Response:
        return self.page(CONNECTIONS, Connection.objects.all())

    @operation("createConnection", "Connect a service with a token", {201: CONNECTION.schema}, body=_NEW)
    def post(self, request: Request) -> Response:
        """Replaces any connection to that provider. Connecting the same account again keeps its id and choices."""
        connection = connection_create(workspace=self.caller.workspace, values=self.values, actor=self.caller.actor)
        return _shown(connection, 201)


class ConnectionDetail(Resource):
    @operation("getConnection", "Read a connection", {200: CONNECTION.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return _shown(Connection.objects.get(pk=pk))

    @operation("updateConnection", "Choose calendars and allow booking", {200: CONNECTION.schema}, body=_CHANGES)
    def patch(self, request: Request, pk: UUID) -> Response:
        """For GoHighLevel. To change a token, connect again."""
        connection = Connection.objects.get(pk=pk)
        return _shown(connection_update(connection=connection, changes=self.values, actor=self.caller.actor))

    @operation("deleteConnection", "Disconnect a service", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Every agent loses its tools. Nothing changes in the service itself."""
        connection_delete(connection=Connection.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


class ConnectionTest(Resource):
    @operation("testConnection", "Check the token and read the account again", {200: CONNECTION.schema})
    def post(self, request: Request, pk: UUID) -> Response:
        """Refreshes `calendars`. A failed check is a 400, and a rejected token also shows in `state`."""
        return _shown(connection_test(connection=Connection.objects.get(pk=pk), actor=self.caller.actor))


urlpatterns = [
    path("connections/", ConnectionList.as_view(), name="api-connections"),
    path("connections/<uuid:pk>/", ConnectionDetail.as_view(), name="api-connection"),
    path("connections/<uuid:pk>/test/", ConnectionTest.as_view(), name="api-connection-test"),
]
