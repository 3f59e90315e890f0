"""Free times, as the model reads them."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from django.utils import timezone

from tools.calls.arguments import Arguments
from tools.calls.context import CallContext
from tools.calls.results import CallRefused
from tools.integrations.exchange import Exchange, ServiceError, UnreadableAnswer
from tools.integrations.function import Answer
from tools.integrations.gohighlevel.account import chosen_calendars
from tools.integrations.gohighlevel.client import Client
from tools.integrations.gohighlevel.times import invalid, local, parse_day, start_of, weekday
from tools.integrations.limits import MAX_AVAILABILITY_DAYS, MAX_SLOTS_SHOWN
from tools.integrations.models import Connection
from tools.models import Outcome
from tools.outbound import OutboundError

DEFAULT_DAYS = 7
_NEARBY_SLOTS = 6
_DAY = timedelta(days=1)


def calendar_id_of(connection: Connection, arguments: Arguments) -> str:
    """The schema has checked the argument, against choices that an admin may have changed since."""
    chosen = list(chosen_calendars(connection))
    calendar_id = arguments.get("calendarId") or (chosen[0] if len(chosen) == 1 else None)
    if calendar_id not in chosen:
        raise CallRefused(Outcome.INVALID_ARGUMENTS, "Nothing was sent: that calendar is no longer open for booking")
    return str(calendar_id)


def check_availability(
    connection: Connection, arguments: Arguments, exchange: Exchange, context: CallContext
) -> Answer:
    client, calendar_id = Client(connection, exchange), calendar_id_of(connection, arguments)
    zone, now = client.zone, timezone.now()
    today = now.astimezone(zone).date()
    first = parse_day("startDate", arguments["startDate"]) if "startDate" in arguments else today
    last = parse_day("endDate", arguments["endDate"]) if "endDate" in arguments else first + (DEFAULT_DAYS - 1) * _DAY
    if last < today:
        raise invalid("endDate" if "endDate" in arguments else "startDate", f"is in the past. Today is {today}")
    if last < first:
        raise invalid("endDate", "is before 'startDate'")
    first = max(first, today)
    if (last - first).days >= MAX_AVAILABILITY_DAYS:
        raise invalid("endDate", f"is too far: one call covers at most {MAX_AVAILABILITY_DAYS} days")

    slots = client.free_slots(calendar_id, max(now, start_of(first, zone)), start_of(last + _DAY, zone))
    days = groupby(slots[:MAX_SLOTS_SHOWN], key=lambda slot: slot.astimezone(zone).date())
    body: dict[str, Any] = {
        "calendar": chosen_calendars(connection)[calendar_id],
        "timeZone": zone.key,
        "startDate": str(first),
        "endDate": str(last),
        "days": [
            {"date": str(day), "weekday": weekday(day), "freeSlots": [local(slot, zone) for slot in day_slots]}
            for day, day_slots in days
        ],
    }
    if len(slots) > MAX_SLOTS_SHOWN:
        body["note"] = f"More free slots follow, from {local(slots[MAX_SLOTS_SHOWN], zone)}. Ask for later dates"
    elif not slots:
        body["note"] = "There are no free slots on these dates. Try later ones"
    return Answer(body)


def slot_is_taken(client: Client, error: ServiceError, calendar_id: str, wanted: datetime) -> bool:
    """The wording of this refusal is not documented, so the calendar is asked about any other."""
    if error.response.status not in (400, 409, 422):
        return False
    if "slot" in error.response.text.lower():
        return True
    day = wanted.astimezone(client.zone).date()
    with suppress(OutboundError, ServiceError, UnreadableAnswer):
        return wanted not in client.free_slots(
            calendar_id, start_of(day, client.zone), start_of(day + _DAY, client.zone)
        )
    return False


def taken_answer(client: Client, calendar_id: str, wanted: datetime) -> Answer:
    body: dict[str, Any] = {"status": "error", "error": "That time is not available, so nothing was booked or changed"}
    # The refusal is worth telling even if the suggestions cannot be had.
    with suppress(OutboundError, ServiceError, UnreadableAnswer):
        slots = client.free_slots(calendar_id, max(timezone.now(), wanted - 2 * _DAY), wanted + DEFAULT_DAYS * _DAY)
        nearest = sorted((slot for slot in slots if slot != wanted), key=lambda slot: abs(slot - wanted))
        body["nearbyFreeSlots"] = [local(slot, client.zone) for slot in sorted(nearest[:_NEARBY_SLOTS])]
    return Answer(body, Outcome.HTTP_ERROR)
