"""A stateful GoHighLevel on loopback, with the quirks that its documents and its integrators describe.

    with GoHighLevelServer() as ghl:
        ghl.install(settings)
        connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor)

Its calendars are open from 09:00 to 17:00 every day. `as_reported = False` keeps it to the OpenAPI files, and
`left_out` names, by route, the optional fields that its answers lack.
"""

import secrets
from datetime import UTC, datetime, time, timedelta
from urllib.parse import parse_qsl, urlencode
from zoneinfo import ZoneInfo

from tests.support.endpoint import Reply
from tests.support.service_server import ServiceServer

LOCATION = "loc9Clinica0Norte001"
OTHER_LOCATION = "loc9Clinica00Sur0002"
AGENCY = "com9Agencia000000001"
GENERAL, DENTAL, PRIVATE = "calGeneral", "calDental", "calPrivado"

_NEEDS = {
    "get_location": ("2021-07-28", "locations.readonly"),
    "list_calendars": ("2021-04-15", "calendars.readonly"),
    "free_slots": ("2021-04-15", "calendars.readonly"),
    "upsert_contact": ("2021-07-28", "contacts.write"),
    "find_contact": ("2021-07-28", "contacts.readonly"),
    "get_contact": ("2021-07-28", "contacts.readonly"),
    "list_appointments": ("2021-07-28", "contacts.readonly"),
    "get_appointment": ("2021-04-15", "calendars/events.readonly"),
    "create_appointment": ("2021-04-15", "calendars/events.write"),
    "update_appointment": ("2021-04-15", "calendars/events.write"),
}
SCOPES = frozenset(scope for _version, scope in _NEEDS.values())
_UPDATABLE = {"calendarId", "startTime", "endTime", "title", "description", "appointmentStatus", "toNotify"}
_SLOT_TAKEN = "The slot you have selected is no longer available."


def _bad(message):
    return Reply({"statusCode": 400, "message": message}, 400)


def _unauthorized(message):
    return Reply({"statusCode": 401, "message": message, "error": "Unauthorized"}, 401)


def _unprocessable(message):
    return Reply({"statusCode": 422, "message": [message], "error": "Unprocessable Entity"}, 422)


class GoHighLevelServer(ServiceServer):
    SETTING = "GOHIGHLEVEL"
    TOKEN = "pit-0a1b2c3d-4e5f-6789-abcd-ef0123456789"
    ROUTES = (
        ("GET", "/v2/oauth/chooselocation", "choose_location"),
        ("POST", "/oauth/token", "token"),
        ("POST", "/oauth/locationToken", "location_token"),
        ("GET", "/locations/([^/]+)", "get_location"),
        ("GET", "/calendars/", "list_calendars"),
        ("GET", "/calendars/([^/]+)/free-slots", "free_slots"),
        ("POST", "/contacts/upsert", "upsert_contact"),
        ("GET", "/contacts/search/duplicate", "find_contact"),
        ("GET", "/contacts/([^/]+)", "get_contact"),
        ("GET", "/contacts/([^/]+)/appointments", "list_appointments"),
        ("POST", "/calendars/events/appointments", "create_appointment"),
        ("GET", "/calendars/events/appointments/([^/]+)", "get_appointment"),
        ("PUT", "/calendars/events/appointments/([^/]+)", "update_appointment"),
    )

    def reset(self):
        super().reset()
        self.as_reported = True
        self.time_zone = "America/Bogota"
        self.hours = range(9, 17)
        self.seats = 1
        self.agency_install = self.list_lags = False
        self.approved_locations = [LOCATION]
        self.calendars = {
            GENERAL: {"name": "Consulta general", "slotDuration": 30, "slotDurationUnit": "mins", "isActive": True},
            DENTAL: {"name": "Odontología", "slotDuration": 1, "slotDurationUnit": "hours", "isActive": True},
            PRIVATE: {"name": "Reuniones internas", "slotDuration": 30, "slotDurationUnit": "mins", "isActive": True},
            "calBorrador": {"name": "Borrador", "slotDuration": 30, "slotDurationUnit": "mins", "isActive": False},
        }
        self.contacts, self.appointments = {}, {}
        self.tokens = {self.TOKEN: (LOCATION, SCOPES)}
        self._codes, self._refresh_tokens = {}, set()

    @property
    def zone(self):
        return ZoneInfo(self.time_zone)

    @property
    def booked(self):
        return [each for each in self.appointments.values() if each["appointmentStatus"] != "cancelled"]

    def connection_values(self, **changes):
        values = {"provider": "gohighlevel_booking", "location_id": LOCATION, "access_token": self.TOKEN}
        return values | {"calendar_ids": [GENERAL], "allow_chat_booking": True} | changes

    def at(self, days, clock):
        """A local time some days from now, with no offset."""
        return f"{datetime.now(self.zone).date() + timedelta(days)}T{clock}"

    def issue_token(self, location=LOCATION, scopes=SCOPES):
        token = f"access-{secrets.token_hex(12)}"
        self.tokens[token] = (location, scopes)
        return token

    def issue_code(self, redirect_uri, scopes=SCOPES):
        code = secrets.token_hex(12)
        self._codes[code] = (redirect_uri, frozenset(scopes))
        return code

    def uninstall(self):
        self.tokens.clear()
        self._refresh_tokens.clear()

    def add_contact(self, **fields):
        contact = {"id": f"con{secrets.token_hex(8)}", "locationId": LOCATION, **fields}
        self.contacts[contact["id"]] = contact
        return contact

    def add_appointment(self, contact, start, calendar=GENERAL, **fields):
        """As the staff would, with no check of the slot."""
        start = datetime.fromisoformat(start)
        start = (start if start.tzinfo else start.replace(tzinfo=self.zone)).astimezone(UTC)
        appointment = {
            "id": f"evt{secrets.token_hex(8)}",
            "calendarId": calendar,
            "locationId": contact["locationId"],
            "contactId": contact["id"],
            "title": "Nota interna del personal",
            "appointmentStatus": "confirmed",
            "startTime": start,
            "endTime": start + self._length(calendar),
            "dateAdded": datetime.now(UTC).isoformat(),
        } | fields
        self.appointments[appointment["id"]] = appointment
        return appointment

    def refusal(self, route, request, *parts):
        if route not in _NEEDS:
            return None
        version, scope = _NEEDS[route]
        if request.headers.get("Version") != version:
            return _unauthorized("version header was not found.")
        if self._grant(request) is None:
            return _unauthorized("Invalid JWT")
        if self._grant(request)[0] == AGENCY:
            return _unauthorized("This authClass type is not allowed to access this scope.")
        if scope not in self._grant(request)[1]:
            return _unauthorized("The token is not authorized for this scope.")
        named = parts[0] if route == "get_location" else request.query.get("locationId")
        named = named or (request.body and request.json.get("locationId"))
        if named and named != self._grant(request)[0]:
            return Reply({"statusCode": 403, "message": "The token does not have access to this location."}, 403)
        return None

    def choose_location(self, request):
        query = request.query
        if (query.get("client_id"), query.get("response_type")) != (self.CLIENT_ID, "code"):
            return _bad("Invalid client")
        answer = {"code": self.issue_code(query["redirect_uri"], query["scope"].split()), "state": query["state"]}
        page = f'<!doctype html><a href="{query["redirect_uri"]}?{urlencode(answer)}">Authorize</a>'
        return Reply(page, headers={"Content-Type": "text/html"})

    def token(self, request):
        if request.headers.get("Content-Type") != "application/x-www-form-urlencoded":
            return _unprocessable("The body must be a form")
        form, scopes = dict(parse_qsl(request.body.decode())), SCOPES
        if (form.get("client_id"), form.get("client_secret")) != (self.CLIENT_ID, self.CLIENT_SECRET):
            return _unauthorized("Invalid client credentials")
        if form["grant_type"] == "refresh_token":
            if form["refresh_token"] not in self._refresh_tokens:
                return _unauthorized("This refresh token is invalid")
            if form.get("user_type") != ("Company" if self.agency_install else "Location"):
                return _bad("The user type does not match the token")
            self._refresh_tokens.remove(form["refresh_token"])
        else:
            redirect_uri, scopes = self._codes.pop(form["code"], (None, None))
            if redirect_uri != form.get("redirect_uri", ""):
                return _unauthorized("Authorization code not found")
        refresh_token = f"refresh-{secrets.token_hex(12)}"
        self._refresh_tokens.add(refresh_token)
        owner, account = {"userType": "Location", "locationId": LOCATION}, LOCATION
        if self.agency_install:
            owner = {"userType": "Company", "companyId": AGENCY, "approvedLocations": self.approved_locations}
            account, scopes = AGENCY, scopes | {"oauth.write"}
        pair = {"access_token": self.issue_token(account, scopes), "refresh_token": refresh_token, "expires_in": 86399}
        return Reply(pair | owner | {"token_type": "Bearer", "scope": " ".join(scopes), "userId": "usr1"})

    def location_token(self, request):
        account, scopes = self._grant(request) or (None, ())
        if account != AGENCY or "oauth.write" not in scopes or request.headers.get("Version") != "2021-07-28":
            return _unauthorized("Invalid JWT")
        if request.headers.get("Content-Type") != "application/x-www-form-urlencoded":
            return _unprocessable("The body must be a form")
        form = dict(parse_qsl(request.body.decode()))
        if form.get("companyId") != AGENCY or form.get("locationId") not in self.approved_locations:
            return _bad("The app is not installed in this location")
        token = self.issue_token(form["locationId"], scopes - {"oauth.write"})
        return Reply({"access_token": token, "expires_in": 86400, "locationId": form["locationId"], "userId": "usr1"})

    def get_location(self, request, location_id):
        name = "Clínica Norte" if location_id == LOCATION else "Clínica Sur"
        return Reply({"location": {"id": location_id, "name": name, "timezone": self.time_zone}})

    def list_calendars(self, request):
        drafts = request.query.get("showDrafted", "true") == "true"
        rows = [{"id": key, "locationId": request.query["locationId"], **row} for key, row in self.calendars.items()]
        return Reply({"calendars": [row for row in rows if drafts or row["isActive"]]})

    def free_slots(self, request, calendar_id):
        if not (request.query["startDate"].isdigit() and request.query["endDate"].isdigit()):
            return _unprocessable("startDate must be a number")
        start, end = (datetime.fromtimestamp(int(request.query[key]) / 1000, UTC) for key in ("startDate", "endDate"))
        if end - start > timedelta(days=31) or calendar_id not in self.calendars:
            return _bad("The calendar is unknown, or the range is over 31 days")
        zone, days = ZoneInfo(request.query.get("timezone", "UTC")), {}
        slot = datetime.combine(start.date(), time.min, UTC)
        while slot <= end:
            if slot >= start and self._is_free(calendar_id, slot):
                shown = slot.astimezone(zone)
                days.setdefault(str(shown.date()), {"slots": []})["slots"].append(shown.isoformat())
            slot += self._length(calendar_id)
        return Reply(days | ({"traceId": "trace-1"} if self.as_reported else {}))

    def find_contact(self, request):
        query = request.query
        if unknown := query.keys() - {"locationId", "email", "number"}:
            return _unprocessable(f"property {unknown.pop()} should not exist")
        matches = self._matches(query["locationId"], query.get("email"), query.get("number"))
        return Reply({"contact": dict(matches[0]) if matches else None, "traceId": "trace-1"})

    def upsert_contact(self, request):
        """A match on a secondary e-mail or phone overwrites the main one."""
        fields = request.json
        matches = self._matches(fields["locationId"], fields.get("email"), fields.get("phone"))
        contact = matches[0] if matches else self.add_contact()
        contact.update(fields)
        return Reply({"new": not matches, "contact": dict(contact), "traceId": "trace-1"})

    def get_contact(self, request, contact_id):
        if contact_id not in self.contacts:
            return _bad("Contact not found")
        return Reply({"contact": dict(self.contacts[contact_id])})

    def list_appointments(self, request, contact_id):
        if self.contacts.get(contact_id, {}).get("locationId") != self._grant(request)[0]:
            return _bad("Contact not found")
        own = [each for each in self.appointments.values() if each["contactId"] == contact_id and not self.list_lags]
        return Reply({"events": [self._shown(each, "%Y-%m-%d %H:%M:%S") | {"status": "booked"} for each in own]})

    def create_appointment(self, request):
        fields = request.json
        if fields["contactId"] not in self.contacts:
            return _bad("Contact not found")
        start = datetime.fromisoformat(fields["startTime"])
        if not start.tzinfo:
            return _unprocessable("startTime must have an offset")
        if not (fields.get("ignoreFreeSlotValidation") or self._is_free(fields["calendarId"], start)):
            return _bad(_SLOT_TAKEN)
        appointment = self.add_appointment(
            self.contacts[fields["contactId"]], fields["startTime"], fields["calendarId"]
        )
        return Reply(self._shown(self._apply(appointment, fields)), 201 if self.as_reported else 200)

    def get_appointment(self, request, event_id):
        if event_id not in self.appointments:
            return _bad("The event id is invalid")
        stamp = self.appointments[event_id]["dateAdded"]
        extra = {"groupId": "grp1", "assignedUserId": "usr1", "users": [], "dateUpdated": stamp}
        return Reply({"appointment" if self.as_reported else "event": self._shown(self.appointments[event_id]) | extra})

    def update_appointment(self, request, event_id):
        """Like the real one, it does not care whose appointment this is."""
        fields = request.json
        if unknown := fields.keys() - _UPDATABLE:
            return _unprocessable(f"property {unknown.pop()} should not exist")
        if (appointment := self.appointments.get(event_id)) is None:
            return _bad("The event id is invalid")
        start = fields.get("startTime") and datetime.fromisoformat(fields["startTime"])
        if start and not self._is_free(appointment["calendarId"], start, apart_from=appointment):
            return _bad(_SLOT_TAKEN)
        return Reply(self._shown(self._apply(appointment, fields)))

    def _matches(self, location, email, phone):
        here = [each for each in self.contacts.values() if each["locationId"] == location]
        by_email = [each for each in here if email and email in (each.get("email"), *each.get("additionalEmails", ()))]
        by_phone = [each for each in here if phone and phone in (each.get("phone"), *each.get("additionalPhones", ()))]
        return by_email + by_phone

    def _grant(self, request):
        return self.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))

    def _length(self, calendar_id):
        calendar = self.calendars[calendar_id]
        return timedelta(minutes=calendar["slotDuration"] * (60 if calendar["slotDurationUnit"] == "hours" else 1))

    def _is_free(self, calendar_id, start, apart_from=None):
        local, length = start.astimezone(self.zone), self._length(calendar_id)
        rivals = [each for each in self.booked if each["calendarId"] == calendar_id and each is not apart_from]
        overlaps = sum(each["startTime"] < start + length and start < each["endTime"] for each in rivals)
        on_grid = not timedelta(minutes=local.minute) % length
        return start > datetime.now(UTC) and local.hour in self.hours and on_grid and overlaps < self.seats

    def _apply(self, appointment, fields):
        for key, value in fields.items():
            appointment[key] = datetime.fromisoformat(value).astimezone(UTC) if key.endswith("Time") else value
        return appointment

    def _shown(self, appointment, pattern=None):
        times = {key: appointment[key].astimezone(self.zone) for key in ("startTime", "endTime")}
        shown = appointment | {key: at.strftime(pattern) if pattern else at.isoformat() for key, at in times.items()}
        return shown | ({"appoinmentStatus": appointment["appointmentStatus"]} if self.as_reported else {})
