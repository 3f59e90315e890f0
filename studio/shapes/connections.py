"""Connections, and the native tools that they give every agent."""

from uuid import UUID, uuid5

from studio.shapes.inputs import as_choice
from studio.shapes.listing import Listing, where
from studio.shapes.schema import (
    CREATED,
    ID,
    Json,
    Shape,
    array,
    boolean,
    choice,
    identifier,
    moment,
    nullable,
    record,
    text,
)
from tools.integrations.gohighlevel.account import known_calendars
from tools.integrations.limits import MAX_CHOSEN_CALENDARS
from tools.integrations.models import Connection, Provider
from tools.integrations.status import State, Status, status_of

PROVIDER = choice("The service.", Provider.values)
BOOKING_CHOICES = {
    "calendarIds": array(
        "GoHighLevel only: the calendars that agents may use.", {"type": "string"}, maxItems=MAX_CHOSEN_CALENDARS
    ),
    "allowChatBooking": boolean("GoHighLevel only: give every agent the four booking tools."),
}

_STANDING = {
    "provider": PROVIDER,
    "state": choice("`pending` and `needs_reconnect` come with a `pendingStep`.", State.values),
    "pendingStep": nullable(text("`connect`, `reconnect`, `pay`, `choose_calendars` or `allow_chat_booking`.")),
    "message": text("What to do next, in Spanish."),
    "functionNames": array("The native functions that every agent has now.", {"type": "string"}),
}
_CALENDAR = record({"id": text("For `calendarIds`."), "name": text("As in GoHighLevel.")}, ["id", "name"])


def _calendars(connection: Connection) -> list[Json]:
    known = known_calendars(connection) if connection.provider == Provider.GOHIGHLEVEL else {}
    return [{"id": key, "name": name} for key, name in known.items()]


def _account_id(status: Status, provider: Provider) -> str | None:
    return status.connection.account_id if status.connection and status.provider == provider else None


CONNECTION = Shape(
    "Connection",
    {
        **ID,
        **_STANDING,
        "storeId": nullable(text("Null unless it is Tienda Nube.")),
        "locationId": nullable(text("Null unless it is GoHighLevel.")),
        "accountName": text("As the service gave it."),
        "calendars": array("The active calendars to choose from, as of `checkedAt`.", _CALENDAR),
        **BOOKING_CHOICES,
        "checkedAt": moment("When the account was last read."),
        **CREATED,
    },
    id=lambda status: status.connection.pk,
    storeId=lambda status: _account_id(status, Provider.TIENDANUBE),
    locationId=lambda status: _account_id(status, Provider.GOHIGHLEVEL),
    accountName=lambda status: status.connection.account_name,
    calendars=lambda status: _calendars(status.connection),
    calendarIds=lambda status: status.connection.calendar_ids,
    allowChatBooking=lambda status: status.connection.allow_chat_booking,
    checkedAt=lambda status: status.connection.checked_at,
    createdAt=lambda status: status.connection.created_at,
)
CONNECTIONS = Listing(
    CONNECTION, {"provider": where("provider", as_choice(PROVIDER))}, expand=lambda rows: map(status_of, rows)
)
_NOT_CONNECTED = Shape("NotConnected", _STANDING)


def connection_standing(status: Status) -> Json:
    return (CONNECTION if status.connection else _NOT_CONNECTED).of(status)


def native_tool_id(workspace_id: UUID, function_name: str) -> UUID:
    """A native tool has no row. This id stays the same across reconnections."""
    return uuid5(workspace_id, function_name)


NATIVE_TOOL = Shape(
    "NativeTool",
    {
        "id": identifier("Stable, but not one of `tools/`: a native tool cannot be edited."),
        "type": choice("The kind of tool.", ["NATIVE"]),
        "provider": PROVIDER,
        "name": text("The name that people see."),
        "functionName": text("The name that the model calls."),
        "description": text("What the model reads."),
        "enabled": boolean("Always true: it is listed only while agents have it."),
    },
    id=lambda native: native_tool_id(native.connection.workspace_id, native.function_name),
    type=lambda native: "NATIVE",
    enabled=lambda native: True,
)
