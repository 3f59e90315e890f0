"""The upcoming appointments that one customer may see and change."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from tools.integrations.gohighlevel.client import Appointment, Client
from tools.integrations.gohighlevel.customers import is_vouched_for, remote_appointments
from tools.integrations.gohighlevel.times import is_repeated
from tools.integrations.models import Booking, Customer
from tools.runtime.database import release_connection

# GoHighLevel may still be working on a request whose answer was lost.
SETTLING_TIME = timedelta(seconds=10)
# An unanswered request that has left no appointment after this long never will.
_DOUBT_TIME = timedelta(minutes=10)
# A contact's list may lag behind a new booking.
_LISTING_LAG = timedelta(minutes=10)
_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Agenda:
    own: list[Appointment]
    # Under the same GoHighLevel contact, but not known to be this customer's. Never shown.
    others: list[Appointment]
    # Own appointments whose booking had ended with no answer.
    recovered: list[Appointment]


def read_agenda(client: Client, customer: Customer) -> Agenda:
    _let_requests_settle(client, customer)
    upcoming = _upcoming(client, customer)
    booked = Booking.objects.filter(appointment_id__in=[appointment.id for appointment in upcoming])
    bookers = dict(booked.values_list("appointment_id", "customer__contact"))
    recovered = _settle_doubts(customer, [appointment for appointment in upcoming if appointment.id not in bookers])
    bookers |= {appointment.id: customer.contact_id for appointment in recovered}
    # An appointment made outside the chat belongs to whoever has proved that the number is theirs.
    presumed = customer.contact_id if is_vouched_for(customer) else None
    own = [appointment for appointment in upcoming if bookers.get(appointment.id, presumed) == customer.contact_id]
    return Agenda(own, [appointment for appointment in upcoming if appointment not in own], recovered)


def find_at(appointments: list[Appointment], calendar_id: str, start: datetime) -> Appointment | None:
    return next((each for each in appointments if (each.calendar_id, each.start) == (calendar_id, start)), None)


def _let_requests_settle(client: Client, customer: Customer) -> None:
    latest = customer.bookings.filter(appointment_id="").order_by("created_at").last()
    if latest and (seconds := (latest.created_at + SETTLING_TIME - timezone.now()).total_seconds()) > 0:
        release_connection()
        client.exchange.pause(seconds)


def _upcoming(client: Client, customer: Customer) -> list[Appointment]:
    now = timezone.now()
    listed = {appointment.id: appointment for appointment in remote_appointments(client, customer)}
    recent = customer.bookings.filter(created_at__gt=now - _LISTING_LAG).exclude(appointment_id="")
    missing = set(recent.values_list("appointment_id", flat=True)) - listed.keys()
    # The list has no offsets, so it cannot tell apart the two hours that a clock change repeats.
    unclear = {key for key, each in listed.items() if each.start > now - _HOUR and is_repeated(each.start, client.zone)}
    found = listed | {key: client.appointment(key) for key in missing | unclear}
    upcoming = [
        each
        for each in found.values()
        if each
        and each.is_open
        and each.start > now
        and each.calendar_id in client.connection.calendar_ids
        and each.contact_id in (None, customer.remote_id)
    ]
    return sorted(upcoming, key=lambda appointment: appointment.start)


def _settle_doubts(customer: Customer, unclaimed: list[Appointment]) -> list[Appointment]:
    recovered: list[Appointment] = []
    for booking in customer.bookings.filter(appointment_id=""):
        appointment = find_at(unclaimed, booking.calendar_id, booking.starts_at)
        if appointment and appointment not in recovered:
            booking.appointment_id = appointment.id
            booking.save(update_fields=["appointment_id"])
            recovered.append(appointment)
        elif appointment or booking.created_at < timezone.now() - _DOUBT_TIME:
            booking.delete()
    return recovered
