"""A connected location: its time zone, its calendars, and which of them agents may use."""

import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from tools.integrations.accounts import Account
from tools.integrations.exchange import Exchange
from tools.integrations.gohighlevel.client import Client
from tools.integrations.limits import MAX_ACCOUNT_ID_CHARS, MAX_CHOSEN_CALENDARS
from tools.integrations.models import Connection
from tools.rules.basics import clean_boolean, clean_list, clean_text, shorten
from workspaces.models import time_zone_names
from workspaces.text import storable
from workspaces.validation import Problems, refusal

BOOKING_FIELDS = ("calendar_ids", "allow_chat_booking", "confirm_writes")

# People find the id in the address of any page of the sub-account, and paste all of it.
_ADDRESS = re.compile(r"\S*/location/([^/?#\s]+)\S*")
_ID = re.compile(rf"[A-Za-z0-9_-]{{1,{MAX_ACCOUNT_ID_CHARS}}}")


def clean_id(typed: str) -> str:
    address = _ADDRESS.fullmatch(typed)
    location_id = address[1] if address else typed
    if location_id.startswith("pit-"):
        raise ValidationError(_("Esto parece el token. Aquí va el ID de la subcuenta."), code="invalid")
    if not _ID.fullmatch(location_id):
        raise ValidationError(_("Pega el ID de la subcuenta, o la dirección de una de sus páginas."), code="invalid")
    return location_id


def read_account(connection: Connection, exchange: Exchange) -> Account:
    client = Client(connection, exchange)
    name, zone = client.location()
    if zone and zone not in time_zone_names():
        message = _("La subcuenta no tiene una zona horaria válida. Elige una en GoHighLevel y vuelve a intentarlo.")
        raise refusal(NON_FIELD_ERRORS, "no_time_zone", message)
    calendars = {calendar.id: storable(calendar.name) for calendar in client.calendars()}
    details = {"timeZone": zone or connection.workspace.time_zone, "zoneAssumed": not zone, "calendars": calendars}
    return Account(name, details)


def known_calendars(connection: Connection) -> dict[str, str]:
    """The names of the location's active calendars, by id."""
    return connection.details["calendars"]


def chosen_calendars(connection: Connection) -> dict[str, str]:
    return {key: name for key, name in known_calendars(connection).items() if key in connection.calendar_ids}


def preselect_calendars(connection: Connection, choices: Mapping[str, Any]) -> None:
    """An only calendar needs no choosing. Whoever allows booking as they connect, and names none, gets them all."""
    known = list(known_calendars(connection))
    wants_all = choices.get("allow_chat_booking") is True and len(known) <= MAX_CHOSEN_CALENDARS
    if not connection.calendar_ids and (len(known) == 1 or wants_all):
        connection.calendar_ids = known


def apply_booking_choices(connection: Connection, changes: Mapping[str, Any]) -> None:
    problems = Problems()
    if "calendar_ids" in changes:
        with problems.at("calendar_ids"):
            connection.calendar_ids = _clean_calendar_ids(changes["calendar_ids"], known_calendars(connection))
    for switch in ("allow_chat_booking", "confirm_writes"):
        if switch in changes:
            with problems.at(switch):
                setattr(connection, switch, clean_boolean(changes[switch]))
    if not problems and connection.allow_chat_booking and not chosen_calendars(connection):
        problems.add("calendar_ids", "required", _("Elige al menos un calendario para que los agentes puedan agendar."))
    problems.raise_if_any()


def _clean_calendar_ids(typed: Any, known: Mapping[str, str]) -> list[str]:
    ids = list(dict.fromkeys(clean_text(item, 128) for item in clean_list(typed, MAX_CHOSEN_CALENDARS)))
    if unknown := [key for key in ids if key not in known]:
        message = _("La subcuenta no tiene un calendario activo con el ID %(id)s. Si es nuevo, prueba la conexión.")
        raise ValidationError(message % {"id": shorten(unknown[0])}, code="not_found")
    return ids
