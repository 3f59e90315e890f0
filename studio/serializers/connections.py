"""Connections, and the native tools that they give every agent."""

from typing import Any, TypedDict
from uuid import UUID, uuid5

from rest_framework import serializers

from studio.errors import Json
from studio.serializers.base import Serializer, Text
from tools.integrations.gohighlevel.account import known_calendars
from tools.integrations.models import Connection, Provider
from tools.integrations.status import State, Status, status_of


class Calendar(TypedDict):
    id: str
    name: str


class StatusSerializer(Serializer):
    provider = serializers.ChoiceField(Provider.values)
    state = serializers.ChoiceField(
        State.values, help_text="`pending` and `needs_reconnect` come with a `pendingStep`."
    )
    pending_step = Text(
        allow_null=True, help_text="`connect`, `reconnect`, `pay`, `choose_calendars` or `allow_chat_booking`."
    )
    message = Text(help_text="What to do next, in Spanish.")
    function_names = serializers.ListField(child=Text(), help_text="The native functions that every agent has now.")


class ConnectionSerializer(StatusSerializer):
    id = serializers.UUIDField(source="connection.id")
    store_id = serializers.SerializerMethodField(help_text="Null unless it is Tienda Nube.")
    location_id = serializers.SerializerMethodField(help_text="Null unless it is GoHighLevel.")
    account_name = Text(source="connection.account_name", help_text="As the service gave it.")
    calendars = serializers.SerializerMethodField(help_text="The active calendars to choose from, as of `checkedAt`.")
    calendar_ids = serializers.ListField(source="connection.calendar_ids", child=Text())
    allow_chat_booking = serializers.BooleanField(source="connection.allow_chat_booking")
    confirm_writes = serializers.BooleanField(source="connection.confirm_writes")
    checked_at = serializers.DateTimeField(source="connection.checked_at", help_text="When the account was last read.")
    created_at = serializers.DateTimeField(source="connection.created_at")

    def to_representation(self, connection: Connection) -> Json:
        return super().to_representation(status_of(connection))

    def get_store_id(self, status: Status) -> str | None:
        return status.connection.account_id if status.connection and status.provider == Provider.TIENDANUBE else None

    def get_location_id(self, status: Status) -> str | None:
        return status.connection.account_id if status.connection and status.provider == Provider.GOHIGHLEVEL else None

    def get_calendars(self, status: Status) -> list[Calendar]:
        known = known_calendars(status.connection) if status.connection and self.get_location_id(status) else {}
        return [{"id": key, "name": name} for key, name in known.items()]


def native_tool_id(workspace_id: UUID, function_name: str) -> UUID:
    """A native tool has no row. This id stays the same across reconnections."""
    return uuid5(workspace_id, function_name)


class NativeToolSerializer(Serializer):
    id = serializers.SerializerMethodField(help_text="Stable, but not one of `tools/`: a native tool cannot be edited.")
    type = serializers.ChoiceField(["NATIVE"], default="NATIVE")
    provider = serializers.ChoiceField(Provider.values, allow_null=True, help_text="Null for `save_contact_data`.")
    name = Text(help_text="The name that people see.")
    function_name = Text(help_text="The name that the model calls.")
    description = Text(help_text="What the model reads.")
    enabled = serializers.BooleanField(default=True, help_text="Always true: it is listed only while agents have it.")

    def get_id(self, native: Any) -> str:
        return str(native_tool_id(self.context["workspace_id"], native.function_name))
