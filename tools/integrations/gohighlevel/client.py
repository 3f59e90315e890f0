"""GoHighLevel's API, in its dated versions, for one location."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import timezone

from tools.bounded_json import compact
from tools.calls.results import CallRefused
from tools.integrations.exchange import AccessDenied, Exchange, ServiceError, Value, read_json, text_of
from tools.integrations.gohighlevel import tokens
from tools.integrations.gohighlevel.responses import as_meant
from tools.integrations.gohighlevel.times import is_repeated, local, read_time
from tools.integrations.models import Connection, Problem
from tools.models import Outcome
from tools.outbound import Request, Response

_VERSIONS = {"calendars": "2021-04-15", "contacts": "2021-07-28", "locations": "2021-07-28"}
_MAX_SLOT_RANGE = timedelta(days=31)
# No two time zones are further apart.
_ZONE_SPREAD = timedelta(hours=26)
_DAY_KEY = re.compile(r"\d{4}-\d\d-\d\d")
_CLOSED_STATUSES = frozenset({"cancelled", "invalid", "showed", "noshow", "completed"})
_BUSY_PAUSE_SECONDS = 1.0
_RENEWED = "Nothing was changed: the access token had expired. It has been renewed, so make the same call again"
# GoHighLevel documents no 404, and answers 400 for an id that it does not know.
NOT_FOUND = (400, 404)


@dataclass(frozen=True)
class Calendar:
    id: str
    name: str
    minutes: int | None
    allows_cancelling: bool
    allows_rescheduling: bool


@dataclass(frozen=True)
class Appointment:
    id: str
    calendar_id: str
    contact_id: str | None
    start: datetime
    end: datetime | None
    is_open: bool
    # Changing it would change every appointment of a series.
    leads_series: bool


@dataclass(frozen=True)
class RemoteContact:
    id: str
    # Its main phone. A search also matches its other ones.
    phone: str | None = None


class Client:
    def __init__(self, connection: Connection, exchange: Exchange) -> None:
        self.connection, self.exchange = connection, exchange

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.connection.details["timeZone"])

    def location(self) -> tuple[str, str]:
        """Its name and time zone."""
        path = f"/locations/{_segment(self.connection.account_id)}"
        location = self._ask("GET", path, lambda answer: dict(answer["location"]))
        return str(location.get("name") or ""), str(location.get("timezone") or "")

    def calendars(self) -> list[Calendar]:
        query = urlencode({"locationId": self.connection.account_id, "showDrafted": "false"})
        return self._ask(
            "GET",
            f"/calendars/?{query}",
            lambda answer: [_calendar(row) for row in _rows(answer, "calendars") if row.get("isActive") is not False],
        )

    def free_slots(self, calendar_id: str, start: datetime, end: datetime) -> list[datetime]:
        """The start times from `start` until just before `end`."""
        if end - start > _MAX_SLOT_RANGE:
            # 31 days last an hour more when the clocks go back.
            middle = start + _MAX_SLOT_RANGE
            return self.free_slots(calendar_id, start, middle) + self.free_slots(calendar_id, middle, end)
        query = {"startDate": _epoch_ms(start), "endDate": _epoch_ms(end) - 1, "timezone": self.zone.key}
        slots = self._ask("GET", f"/calendars/{_segment(calendar_id)}/free-slots?{urlencode(query)}", self._slots)
        return sorted(slot for slot in slots if start <= slot < end)

    def find_contact(self, identity: str) -> RemoteContact | None:
        """The contact that an upsert by this phone or e-mail would overwrite."""

        def read(answer: Any) -> RemoteContact | None:
            row = answer.get("contact")
            return RemoteContact(text_of(row["id"]), row.get("phone")) if row else None

        query = {"locationId": self.connection.account_id, "email" if "@" in identity else "number": identity}
        return self._ask("GET", f"/contacts/search/duplicate?{urlencode(query)}", read)

    def upsert_contact(self, fields: dict[str, str]) -> tuple[str, bool]:
        """The contact's id, and whether it is new."""
        return self._ask(
            "POST",
            "/contacts/upsert",
            lambda answer: (text_of(answer["contact"]["id"]), answer.get("new") is True),
            {"locationId": self.connection.account_id, **fields},
        )

    def phone_of(self, contact_id: str) -> str | None:
        return self._ask("GET", f"/contacts/{_segment(contact_id)}", lambda answer: answer["contact"].get("phone"))

    def appointments(self, contact_id: str) -> list[Appointment]:
        """Those that may be upcoming. One that the list leaves unclear is read by its id."""
        listed = self._ask("GET", f"/contacts/{_segment(contact_id)}/appointments", self._listed)
        found = [appointment or self.appointment(key) for key, appointment in listed.items()]
        return [appointment for appointment in found if appointment]

    def appointment(self, appointment_id: str) -> Appointment | None:
        try:
            return self._ask(
                "GET",
                _appointment_path(appointment_id),
                lambda answer: self._appointment(_unwrapped(answer)),
            )
        except ServiceError as error:
            if error.response.status in NOT_FOUND:
                return None
            raise

    def added_at(self, appointment_id: str) -> datetime | None:
        def read(answer: Any) -> datetime | None:
            written = _unwrapped(answer).get("dateAdded")
            return read_time(written, self.zone) if written else None

        return self._ask("GET", _appointment_path(appointment_id), read)

    def book(self, calendar: Calendar, contact_id: str, start: datetime, texts: dict[str, str]) -> str:
        """The new appointment's id."""
        end = start + timedelta(minutes=calendar.minutes) if calendar.minutes else None
        body = {"calendarId": calendar.id, "locationId": self.connection.account_id, "contactId": contact_id}
        body |= self._times(start, end) | texts
        path = "/calendars/events/appointments"
        return self._ask("POST", path, lambda answer: text_of(answer["id"]), body, write=True)

    def cancel(self, appointment_id: str) -> None:
        self._change(appointment_id, {"appointmentStatus": "cancelled"})

    def move(self, appointment_id: str, start: datetime, end: datetime | None) -> None:
        self._change(appointment_id, self._times(start, end))

    def _change(self, appointment_id: str, body: dict[str, str]) -> None:
        self._ask("PUT", _appointment_path(appointment_id), lambda answer: None, body, write=True)

    def _times(self, start: datetime, end: datetime | None) -> dict[str, str]:
        return {"startTime": local(start, self.zone)} | ({"endTime": local(end, self.zone)} if end else {})

    def _slots(self, answer: Any) -> set[datetime]:
        days = [day for key, day in answer.items() if _DAY_KEY.fullmatch(key)]
        return {read_time(slot, self.zone) for day in days for slot in _rows(day, "slots")}

    def _listed(self, answer: Any) -> dict[str, Appointment | None]:
        listed: dict[str, Appointment | None] = {}
        for row in _rows(answer, "events"):
            start = read_time(row["startTime"], self.zone) if row.get("startTime") else None
            if start and start < timezone.now() - _ZONE_SPREAD:
                continue
            # The list has no offsets, so it cannot tell apart the two hours that a clock change repeats.
            time_is_clear = start and not (self.connection.details.get("zoneAssumed") or is_repeated(start, self.zone))
            is_clear = time_is_clear and row.get("calendarId") and _status(row)
            listed[text_of(row["id"])] = self._appointment(row) if is_clear else None
        return listed

    def _appointment(self, row: Any) -> Appointment:
        return Appointment(
            id=text_of(row["id"]),
            calendar_id=row.get("calendarId") or "",
            contact_id=row.get("contactId"),
            start=read_time(row["startTime"], self.zone),
            end=read_time(row["endTime"], self.zone) if row.get("endTime") else None,
            is_open=(_status(row) or row.get("status")) not in _CLOSED_STATUSES and not row.get("deleted"),
            leads_series=bool(row.get("isRecurring")) and row.get("masterEventId") in (None, "", row["id"]),
        )

    def _ask(
        self, method: str, path: str, read: Callable[[Any], Value], body: Any = None, *, write: bool = False
    ) -> Value:
        headers = {"Accept": "application/json", "Version": _VERSIONS[path.split("/")[1]]}
        if body:
            headers["Content-Type"] = "application/json"
        url = settings.GOHIGHLEVEL["API_URL"].rstrip("/") + path
        request = Request(method, url, headers, compact(body).encode() if body else None)
        renewable = tokens.can_renew(self.connection)
        if renewable and tokens.is_expiring(self.connection):
            tokens.renew(self.connection, self.exchange)
        response = self._send(request, write)
        if (response.status == 429 or response.status >= 500) and method == "GET":
            self.exchange.pause(_BUSY_PAUSE_SECONDS)
            response = self._send(request, write)
        if response.status == 401 and renewable:
            tokens.renew(self.connection, self.exchange)
            if method != "GET":
                # Only a GET is ever sent twice, whatever the answer was.
                raise CallRefused(Outcome.CREDENTIAL_ERROR, _RENEWED)
            response = self._send(request, write)
        if response.status == 401:
            raise AccessDenied(Problem.TOKEN_REJECTED)
        return read_json(response, read)

    def _send(self, request: Request, write: bool) -> Response:
        authorization = {"Authorization": f"Bearer {self.connection.access_token.reveal()}"}
        response = self.exchange.send(request, secret_headers=authorization, write=write, interpret=as_meant)
        if response.status == 401 and "scope" in response.text.lower():
            # A new token would have the same scopes.
            raise AccessDenied(Problem.SCOPE_MISSING)
        return response


def _rows(answer: Any, key: str) -> list[Any]:
    """An empty list may be left out."""
    return answer.get(key) or []


def _unwrapped(answer: Any) -> Any:
    return answer.get("appointment") or answer["event"]


def _status(row: Any) -> str | None:
    """`status` stays "booked" after a cancellation, and some answers misspell the field that changes."""
    return row.get("appointmentStatus") or row.get("appoinmentStatus")


def _calendar(row: Any) -> Calendar:
    duration = row.get("slotDuration")
    return Calendar(
        id=text_of(row["id"]),
        name=" ".join(row["name"].split())[:100],
        minutes=round(float(duration) * (60 if row.get("slotDurationUnit") == "hours" else 1)) if duration else None,
        allows_cancelling=row.get("allowCancellation") is not False,
        allows_rescheduling=row.get("allowReschedule") is not False,
    )


def _appointment_path(appointment_id: str) -> str:
    return f"/calendars/events/appointments/{_segment(appointment_id)}"


def _segment(value: str) -> str:
    return quote(value, safe="")


def _epoch_ms(moment: datetime) -> int:
    return int(moment.timestamp()) * 1000
