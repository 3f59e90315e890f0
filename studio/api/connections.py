from uuid import UUID

from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import ModelResource, Operation, Services
from studio.serializers import strict
from studio.serializers.base import SchemaField, Serializer, Text
from studio.serializers.connections import ConnectionSerializer
from studio.serializers.lists import Filter, FilterSet
from tools.integrations.limits import MAX_CHOSEN_CALENDARS
from tools.integrations.models import Connection, Provider
from tools.integrations.services import connection_create, connection_delete, connection_test, connection_update


class ConnectionChangesSerializer(Serializer):
    calendar_ids = serializers.ListField(
        child=Text(), max_length=MAX_CHOSEN_CALENDARS, help_text="GoHighLevel only: the calendars that agents may use."
    )
    allow_chat_booking = serializers.BooleanField(
        help_text="GoHighLevel only: give every agent the four booking tools."
    )
    confirm_writes = serializers.BooleanField(
        help_text="GoHighLevel only: the customer confirms before an appointment is booked, moved or cancelled."
    )


class NewConnectionSerializer(ConnectionChangesSerializer):
    provider = serializers.ChoiceField(Provider.values)
    access_token = Text(help_text="Checked against the service before it is kept. It is never shown again.")
    store_id = SchemaField({"type": ["string", "integer"]}, help_text="Required for Tienda Nube.")
    location_id = Text(help_text="Required for GoHighLevel.")

    class Meta:
        required = ["provider", "access_token"]


class ConnectionFilters(FilterSet):
    provider = Filter(strict.ChoiceField(Provider.values))


class ConnectionViewSet(ModelResource):
    model = Connection
    services = Services("connection", connection_create, connection_update, connection_delete)
    serializer_class = ConnectionSerializer
    create_serializer_class = NewConnectionSerializer
    update_serializer_class = ConnectionChangesSerializer
    filterset_class = ConnectionFilters
    descriptions = {
        "create": "Replaces any connection to that provider. The same account keeps its id and choices.",
        "partial_update": "Chooses GoHighLevel's calendars and allows booking. To change a token, connect again.",
        "destroy": "Every agent loses its tools. Nothing changes in the service itself.",
    }
    examples = {
        "create": {"provider": "tiendanube", "storeId": "1234567", "accessToken": "your-token"},
        "partial_update": {"allowChatBooking": True},
    }

    @action(["post"], detail=True)
    @Operation("testConnection", "Check the token and read the account again", {200: ConnectionSerializer})
    def test(self, request: Request, pk: UUID) -> Response:
        """Refreshes `calendars`. A failed check is a 400, and a rejected token also shows in `state`."""
        return self.answer(connection_test(connection=self.get_object(), actor=self.actor))
