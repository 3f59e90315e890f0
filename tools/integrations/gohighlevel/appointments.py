"""Booking, cancelling and moving the appointments of the customer in the chat."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from tools.calls.arguments import Arguments
from tools.calls.confirming import require_agreement
from tools.calls.context import CallContext
from tools.integrations.exchange import Exchange, ServiceError
from tools.integrations.function import Answer
from tools.integrations.gohighlevel.account import known_calendars
from tools.integrations.gohighlevel.agenda import find_at, note_move, read_agenda
from tools.integrations.gohighlevel.availability import calendar_id_of, slot_is_taken, taken_answer
from tools.integrations.gohighlevel.client import Appointment, Calendar, Client
from tools.integrations.gohighlevel.customers import bookings_of, customer_to_book, is_vouched_for, lock_customer
from tools.integrations.gohighlevel.times import local, parse_start, weekday
from tools.integrations.models import Booking, Connection, Customer
from tools.models import Outcome
from tools.templating.questions import listed_question
from workspaces.background.database import retry_write

_NOT_IN_CHAT = "The business does not allow this in the chat, so nothing was changed. The customer must contact it"
_RECOVERED = (
    "An earlier booking that got no answer did go through, as shown. The new time was not booked: "
    "reschedule this appointment, or book again if the customer wants both"
)
_STILL_IN_DOUBT = (
    "That time is now taken, perhaps by this customer's earlier booking that got no answer. Do not book another time: "
    "tell them that it is not confirmed yet, and make the same call again in a minute"
)
_BOTH_AT_ONCE = "The customer already has another appointment at that time, so nothing was changed"

_Act = Callable[[Appointment, Calendar, list[Appointment]], Answer]


def book(connection: Connection, arguments: Arguments, exchange: Exchange, context: CallContext) -> Answer:
    client, calendar_id = Client(connection, exchange), calendar_id_of(connection, arguments)
    start = parse_start("startTime", arguments["startTime"], client.zone)
    with lock_customer(client, context.contact) as customer:
        shown = {_("Fecha"): start, _("Motivo"): arguments.get("notes")}
        _ask_first(client, context, _("Agendar cita"), calendar_id, shown, arguments)
        if (calendar := _calendar(client, calendar_id)) is None:
            return _error(Outcome.HTTP_ERROR, "That calendar is no longer active, so nothing was booked")
        agenda = read_agenda(client, customer)
        if existing := find_at(agenda.own, calendar_id, start):
            return _about(client, "already_booked", existing)
        if agenda.recovered:
            return _about(client, "earlier_booking_found", agenda.recovered[0], note=_RECOVERED)
        if find_at(agenda.others, calendar_id, start):
            return taken_answer(client, calendar_id, start)
        known = customer_to_book(client, customer)
        try:
            return _about(client, "booked", _create(client, known, calendar, start, arguments.get("notes")))
        except ServiceError as error:
            if not slot_is_taken(client, error, calendar_id, start):
                raise
        # What took the slot may be an earlier request of this customer's, arriving late.
        if not bookings_of(customer).filter(appointment_id="", calendar_id=calendar_id, starts_at=start).exists():
            return taken_answer(client, calendar_id, start)
        if existing := find_at(read_agenda(client, customer).own, calendar_id, start):
            return _about(client, "already_booked", existing)
        return _error(Outcome.HTTP_ERROR, _STILL_IN_DOUBT)


def cancel(connection: Connection, arguments: Arguments, exchange: Exchange, context: CallContext) -> Answer:
    client = Client(connection, exchange)

    def act(appointment: Appointment, calendar: Calendar, own: list[Appointment]) -> Answer:
        if not calendar.allows_cancelling:
            return _about(client, "not_allowed", appointment, note=_NOT_IN_CHAT)
        shown = {_("Fecha"): appointment.start}
        _ask_first(client, context, _("Cancelar cita"), calendar.id, shown, {"appointmentId": appointment.id})
        client.cancel(appointment.id)
        return _about(client, "cancelled", appointment)

    return _on_own_appointment(client, context, arguments.get("appointmentId"), act)


def reschedule(connection: Connection, arguments: Arguments, exchange: Exchange, context: CallContext) -> Answer:
    client = Client(connection, exchange)
    if "newStartTime" not in arguments:
        with lock_customer(client, context.contact) as customer:
            return _listing(client, "upcoming", _own_appointments(client, customer), "Nothing was changed")
    start = parse_start("newStartTime", arguments["newStartTime"], client.zone)

    def act(appointment: Appointment, calendar: Calendar, own: list[Appointment]) -> Answer:
        if appointment.start == start:
            return _about(client, "already_at_that_time", appointment)
        if not calendar.allows_rescheduling:
            return _about(client, "not_allowed", appointment, note=_NOT_IN_CHAT)
        if find_at([each for each in own if each.id != appointment.id], calendar.id, start):
            return _error(Outcome.INVALID_ARGUMENTS, _BOTH_AT_ONCE)
        shown = {_("Fecha actual"): appointment.start, _("Fecha nueva"): start}
        frozen = {**arguments, "appointmentId": appointment.id}
        _ask_first(client, context, _("Reprogramar cita"), calendar.id, shown, frozen)
        try:
            client.move(appointment.id, start, appointment.end and start + (appointment.end - appointment.start))
        except ServiceError as error:
            if not slot_is_taken(client, error, calendar.id, start):
                raise
            return taken_answer(client, calendar.id, start)
        retry_write(lambda: note_move(appointment.id, start))
        previous = local(appointment.start, client.zone)
        return _about(client, "rescheduled", replace(appointment, start=start), previousStartTime=previous)

    return _on_own_appointment(client, context, arguments.get("appointmentId"), act)


def _ask_first(
    client: Client, context: CallContext, title: str, calendar_id: str, shown: dict[str, Any], frozen: Arguments
) -> None:
    if client.connection.confirm_writes or context.agreed:
        shown = {_("Calendario"): known_calendars(client.connection).get(calendar_id), **shown}
        question = listed_question(title, {label: value for label, value in shown.items() if value}, client.zone)
        require_agreement(context, question, frozen)


def _create(client: Client, customer: Customer, calendar: Calendar, start: datetime, notes: str | None) -> Appointment:
    name = f"{customer.contact.first_name} {customer.contact.last_name}".strip()
    texts = {key: text for key, text in {"title": name, "description": notes}.items() if text}
    booking = Booking.objects.create(
        workspace_id=customer.workspace_id,
        customer=customer,
        identity_unproved=not is_vouched_for(customer),
        calendar_id=calendar.id,
        starts_at=start,
        awaited_until=client.exchange.ends_at(),
    )
    row = Booking.objects.filter(pk=booking.pk)
    try:
        booking.appointment_id = client.book(calendar, customer.remote_id, start, texts)
    finally:
        if client.exchange.may_have_written:
            retry_write(lambda: row.update(appointment_id=booking.appointment_id, awaited_until=timezone.now()))
        else:
            row.delete()
    return Appointment(booking.appointment_id, calendar.id, customer.remote_id, start, None, True, False)


def _on_own_appointment(client: Client, context: CallContext, wanted_id: str | None, act: _Act) -> Answer:
    """GoHighLevel changes any appointment given its id, so an id counts only if it is on the customer's own list."""
    with lock_customer(client, context.contact) as customer:
        own = _own_appointments(client, customer)
        if wanted_id is None and len(own) != 1:
            note = "Nothing was changed. Ask the customer which one, then call again with its appointmentId"
            return _listing(client, "choose", own, note)
        listed = next((each for each in own if wanted_id in (None, each.id)), None)
        # Read again by id, which gives exact times and says whether it is a series.
        current = client.appointment(listed.id) if listed else None
        if not (listed and current and current.is_open and current.contact_id == listed.contact_id):
            sentence = "The customer has no such upcoming appointment; it may already be cancelled. Nothing was changed"
            rest = [_shown(client, each) for each in own if each is not listed]
            return _error(Outcome.INVALID_ARGUMENTS, sentence, appointments=rest)
        calendar = _calendar(client, current.calendar_id)
        if calendar is None or current.leads_series:
            return _about(client, "not_allowed", current, note=_NOT_IN_CHAT)
        return act(current, calendar, own)


def _own_appointments(client: Client, customer: Customer) -> list[Appointment]:
    could_have_any = is_vouched_for(customer) or bookings_of(customer).exists()
    return read_agenda(client, customer).own if could_have_any else []


def _calendar(client: Client, calendar_id: str) -> Calendar | None:
    """As it is now: the business may have changed its length or its rules."""
    if calendar_id not in client.connection.calendar_ids:
        return None
    return next((calendar for calendar in client.calendars() if calendar.id == calendar_id), None)


def _shown(client: Client, appointment: Appointment) -> dict[str, str]:
    """No title or notes: the staff write those for themselves."""
    return {
        "appointmentId": appointment.id,
        "calendar": known_calendars(client.connection).get(appointment.calendar_id, ""),
        "startTime": local(appointment.start, client.zone),
        "weekday": weekday(appointment.start.astimezone(client.zone)),
    }


def _about(client: Client, status: str, appointment: Appointment, **extra: str) -> Answer:
    return Answer({"status": status, **_shown(client, appointment), "timeZone": client.zone.key, **extra})


def _listing(client: Client, status: str, appointments: list[Appointment], note: str) -> Answer:
    if not appointments:
        return Answer({"status": "no_appointments", "note": "No upcoming appointment was found for this customer"})
    shown = [_shown(client, appointment) for appointment in appointments]
    return Answer({"status": status, "note": note, "timeZone": client.zone.key, "appointments": shown})


def _error(outcome: Outcome, sentence: str, **extra: Any) -> Answer:
    return Answer({"status": "error", "error": sentence, **extra}, outcome)
