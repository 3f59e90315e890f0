"""The upcoming appointments that one customer may see and change."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from tools.integrations.gohighlevel.client import Appointment, Client
from tools.integrations.gohighlevel.customers import aliases_of, bookings_of, remote_appointments
from tools.integrations.models import Booking, Customer
from workspaces.background.database import release_connection

# GoHighLevel may still be working on a request whose answer was lost.
SETTLING_TIME = timedelta(seconds=10)
# An unanswered request that has left no appointment after this long never will.
_DOUBT_TIME = timedelta(minutes=10)
# A contact's list may lag behind a new booking.
_LISTING_LAG = timedelta(minutes=10)


@dataclass(frozen=True)
class Agenda:
    own: list[Appointment]
    # Under the same GoHighLevel contact, but not known to be this customer's. Never shown.
    others: list[Appointment]
    # Own appointments whose booking had ended with no answer.
    recovered: list[Appointment]


def read_agenda(client: Client, customer: Customer) -> Agenda:
    _let_requests_settle(client, customer)
    parts = [_read_one(client, alias) for alias in aliases_of(client, customer)]
    own = _in_order(each for part in parts for each in part.own)
    others = _in_order(each for part in parts for each in part.others if each not in own)
    return Agenda(own, others, _in_order(each for part in parts for each in part.recovered))


def _in_order(appointments: Iterable[Appointment]) -> list[Appointment]:
    """Each one once: two aliases may lead to the same GoHighLevel contact."""
    return sorted({each.id: each for each in appointments}.values(), key=lambda each: each.start)


def _read_one(client: Client, customer: Customer) -> Agenda:
    listed, is_proved = remote_appointments(client, customer)
    upcoming = _upcoming(client, customer, listed)
    bookers = _bookers(upcoming)
    doubtful = _settle_doubts(client, customer, [each for each in upcoming if each.id not in bookers])
    recovered = [appointment for appointment in upcoming if doubtful.get(appointment.id) == customer.contact_id]
    bookers |= doubtful
    # An appointment made outside the chat belongs to whoever has proved that the number is theirs.
    presumed = customer.contact_id if is_proved else None
    own = [appointment for appointment in upcoming if bookers.get(appointment.id, presumed) == customer.contact_id]
    return Agenda(own, [appointment for appointment in upcoming if appointment not in own], recovered)


def find_at(appointments: list[Appointment], calendar_id: str, start: datetime) -> Appointment | None:
    return next((each for each in appointments if (each.calendar_id, each.start) == (calendar_id, start)), None)


def note_move(appointment_id: str, start: datetime) -> None:
    """A booking is kept for the retention period counted from its appointment, wherever that has moved."""
    Booking.objects.filter(appointment_id=appointment_id).update(starts_at=start)


def _let_requests_settle(client: Client, customer: Customer) -> None:
    latest = bookings_of(customer).filter(appointment_id="").order_by("awaited_until").last()
    if latest and (seconds := (latest.awaited_until + SETTLING_TIME - timezone.now()).total_seconds()) > 0:
        release_connection()
        client.exchange.pause(seconds)


def _upcoming(client: Client, customer: Customer, remote: list[Appointment]) -> list[Appointment]:
    now = timezone.now()
    listed = {appointment.id: appointment for appointment in remote}
    recent = customer.bookings.filter(created_at__gt=now - _LISTING_LAG).exclude(appointment_id="")
    missing = set(recent.values_list("appointment_id", flat=True)) - listed.keys()
    found = listed | {key: client.appointment(key) for key in missing}
    return [
        replace(each, contact_id=customer.remote_id)
        for each in found.values()
        if each
        and each.is_open
        and each.start > now
        and each.calendar_id in client.connection.calendar_ids
        and each.contact_id in (None, customer.remote_id)
    ]


def _bookers(upcoming: list[Appointment]) -> dict[str, UUID | None]:
    """The contact who booked each one in a chat, by appointment id. None for a booker who has been deleted."""
    starts = {appointment.id: appointment.start for appointment in upcoming}
    booked = Booking.objects.filter(appointment_id__in=starts)
    rows = list(booked.values_list("appointment_id", "customer__contact", "starts_at"))
    for appointment_id, _contact_id, starts_at in rows:
        if starts_at != starts[appointment_id]:
            note_move(appointment_id, starts[appointment_id])
    return {appointment_id: contact_id for appointment_id, contact_id, _starts_at in rows}


def _settle_doubts(client: Client, customer: Customer, unclaimed: list[Appointment]) -> dict[str, UUID]:
    """The contact whose unanswered request made each one, among all who share this GoHighLevel contact.

    Only this customer's are settled: the others have yet to be told.
    """
    doubts = Booking.objects.filter(appointment_id="", customer__remote_id=customer.remote_id)
    bookers: dict[str, UUID] = {}
    for booking in doubts.annotate(contact_id=F("customer__contact")).order_by("created_at"):
        free = [each for each in unclaimed if each.id not in bookers]
        appointment = find_at(free, booking.calendar_id, booking.starts_at)
        if appointment and not _may_have_made(client, booking, appointment):
            appointment = None
        if appointment:
            bookers[appointment.id] = booking.contact_id
        if booking.customer_id != customer.pk:
            continue
        if appointment:
            Booking.objects.filter(pk=booking.pk).update(appointment_id=appointment.id)
        elif _is_over(booking):
            booking.delete()
    return bookers


def _may_have_made(client: Client, booking: Booking, appointment: Appointment) -> bool:
    """The owner of the GoHighLevel contact may since have been given that time, by a new appointment or a moved one."""
    if added_at := client.added_at(appointment.id):
        # As wide before the request as after it, since the two clocks may differ.
        return abs(added_at - booking.created_at) <= _DOUBT_TIME
    return not _is_over(booking)


def _is_over(booking: Booking) -> bool:
    return booking.created_at + _DOUBT_TIME < timezone.now()
