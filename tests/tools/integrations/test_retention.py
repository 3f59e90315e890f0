from datetime import timedelta

import pytest
from django.utils import timezone

from studio.operations.retention import enforce_retention
from tests.tools.integrations.calls import BOOK, RESCHEDULE, ask
from tools.integrations.models import Booking, Customer
from workspaces.contacts.services import contact_delete

pytestmark = pytest.mark.usefixtures("clinic")


@pytest.fixture
def left_after(workspace, monkeypatch):
    workspace.retention_days = 1
    workspace.save()

    def enforce(days):
        later = timezone.now() + timedelta(days)
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: later)
            enforce_retention()
        return Booking.objects.count(), [customer.contact for customer in Customer.objects.all()]

    return enforce


@pytest.mark.parametrize("by_staff", [True, False])
def test_a_booking_and_its_customer_age_from_where_the_appointment_moved(ghl, ana, beto, left_after, by_staff):
    ask(BOOK, beto, startTime=ghl.at(2, "11:00"))
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))
    if by_staff:
        ghl.booked[-1]["startTime"] += timedelta(7)
        ask(RESCHEDULE, ana)
    else:
        ask(RESCHEDULE, ana, newStartTime=ghl.at(9, "10:00"))

    assert left_after(6) == (1, [ana])
    assert left_after(13) == (0, [])


def test_deleting_a_whatsapp_contact_leaves_no_row(ghl, ana, actor):
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    contact_delete(contact=ana, actor=actor)

    assert (Booking.objects.count(), Customer.objects.count()) == (0, 0)
