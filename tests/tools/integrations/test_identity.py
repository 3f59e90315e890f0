"""No customer sees or changes another's appointment."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.builders import make_contact
from tests.support.endpoint import Reply, hang_up
from tests.support.gohighlevel_server import OTHER_LOCATION, PRIVATE
from tests.tools.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, ask
from tools.integrations.gohighlevel import agenda
from tools.integrations.models import Booking, Connection, Customer
from tools.integrations.services import connection_create, connection_delete
from workspaces.contacts.services import contact_delete, contact_merge, contact_update

pytestmark = pytest.mark.usefixtures("clinic")


@pytest.fixture
def patient(ghl, ana):
    """Ana as the staff entered her, with an appointment that they made."""
    known = ghl.add_contact(firstName="Ana María", phone=ana.whatsapp_number, email="ana@example.com")
    return known, ghl.add_appointment(known, ghl.at(4, "10:00"))


@pytest.fixture
def relative(workspace, ana, monkeypatch):
    """Gave Ana's number as a phone, so GoHighLevel files the two under one contact."""
    monkeypatch.setattr(agenda, "SETTLING_TIME", timedelta(0))
    return make_contact(workspace, first_name="Otro", phone_number=ana.whatsapp_number)


def listed(contact):
    return [each["appointmentId"] for each in ask(RESCHEDULE, contact).answer.get("appointments", [])]


def test_a_whatsapp_customer_sees_upcoming_appointments_of_chosen_calendars_only(ghl, ana, patient):
    known, appointment = patient
    hidden = ghl.add_appointment(known, ghl.at(5, "10:00"), PRIVATE)
    ghl.add_appointment(known, ghl.at(-1, "10:00"))
    ghl.add_appointment(known, ghl.at(6, "10:00"), appointmentStatus="cancelled")

    assert listed(ana) == [appointment["id"]]
    assert "Nota interna" not in ask(RESCHEDULE, ana).result
    assert ask(CANCEL, ana, appointmentId=hidden["id"]).outcome == "invalid_arguments"
    assert known["firstName"] == "Ana María"


def test_no_argument_reaches_another_customers_appointment(ghl, beto, patient):
    known, appointment = patient
    own = ask(BOOK, beto, startTime=ghl.at(2, "10:00")).answer["appointmentId"]
    theirs = {"appointmentId": appointment["id"], "contactId": known["id"], "phone": known["phone"]}

    for record in (ask(CANCEL, beto, **theirs), ask(RESCHEDULE, beto, newStartTime=ghl.at(3, "10:00"), **theirs)):
        assert record.outcome == "invalid_arguments"
        assert [each["appointmentId"] for each in record.answer["appointments"]] == [own]
    assert not ghl.received("update_appointment")


@pytest.mark.parametrize("borrowed", [{"email": "ana@example.com"}, {"phone_number": "+573001112233"}])
def test_a_typed_email_or_phone_unlocks_nothing_and_overwrites_nobody(workspace, ghl, ana, patient, borrowed):
    known, appointment = patient
    before = dict(known)
    relative = make_contact(workspace, first_name="Otro", **borrowed)

    assert ask(CANCEL, relative).answer["status"] == "no_appointments"
    assert ask(BOOK, relative, startTime=ghl.at(4, "10:00")).answer["nearbyFreeSlots"]
    assert not ghl.received("create_appointment")
    own = ask(BOOK, relative, startTime=ghl.at(2, "10:00")).answer["appointmentId"]

    assert (listed(relative), listed(ana)) == ([own], [appointment["id"]])
    assert ask(CANCEL, relative, appointmentId=appointment["id"]).outcome == "invalid_arguments"
    assert ask(CANCEL, relative).answer["appointmentId"] == own
    assert known == before


def test_an_email_beside_a_whatsapp_number_is_never_sent(workspace, ghl, patient):
    other = make_contact(workspace, first_name="Otro", whatsapp_number="+573009998877", email="ana@example.com")

    ask(BOOK, other, startTime=ghl.at(2, "10:00"))

    added = ghl.contacts[ghl.booked[-1]["contactId"]]
    assert (added["firstName"], added["phone"], added.get("email")) == ("Otro", "+573009998877", None)


def test_a_changed_number_does_not_keep_the_old_ones_appointments(ghl, ana, patient, actor):
    assert listed(ana)
    contact_update(contact=ana, changes={"whatsapp_number": "+573007776655"}, actor=actor)

    assert listed(ana) == []
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))
    assert ghl.contacts[ghl.booked[-1]["contactId"]]["phone"] == "+573007776655"


def test_another_location_starts_with_no_customers(workspace, ghl, ana, patient, actor):
    assert listed(ana)
    values = ghl.connection_values(location_id=OTHER_LOCATION, access_token=ghl.issue_token(OTHER_LOCATION))
    connection_create(workspace=workspace, values=values, actor=actor)
    ghl.endpoint.requests.clear()

    assert listed(ana) == []
    assert patient[0]["id"] not in str([request.path for request in ghl.endpoint.requests])


def test_a_contact_that_the_business_deleted_is_added_again(ghl, ana, patient):
    assert listed(ana)
    ghl.contacts.clear()

    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00")).answer["status"] == "booked"


def test_without_a_contact_or_an_identifier_only_availability_works(workspace, ghl):
    for contact in (None, make_contact(workspace, instagram_username="ana.ig")):
        records = [ask(BOOK, contact, startTime=ghl.at(2, "10:00")), ask(CANCEL, contact), ask(RESCHEDULE, contact)]
        assert {(record.outcome, record.sent) for record in records} == {("missing_contact_data", False)}
        assert ask(CHECK, contact).answer["days"]
    assert not ghl.contacts


def test_a_number_that_staff_took_off_a_contact_no_longer_opens_it(ghl, ana, patient):
    known, appointment = patient
    assert listed(ana)
    known["phone"] = "+573000000001"

    assert listed(ana) == []
    assert ask(CANCEL, ana, appointmentId=appointment["id"]).outcome == "invalid_arguments"
    assert (known["phone"], ghl.booked) == ("+573000000001", [appointment])


def test_an_unanswered_booking_is_its_bookers_even_before_they_return(ghl, ana, relative):
    ghl.fail("create_appointment", hang_up, carried_out=True)
    ask(BOOK, relative, startTime=ghl.at(2, "10:00"))

    assert ask(CANCEL, ana).answer["status"] == "no_appointments"
    assert ask(BOOK, relative, startTime=ghl.at(2, "11:00")).answer["status"] == "earlier_booking_found"


@pytest.mark.parametrize("carried_out", [True, False])
def test_an_old_unanswered_booking_claims_only_what_it_made(ghl, ana, patient, relative, carried_out):
    ghl.fail("create_appointment", hang_up, carried_out=carried_out)
    ask(BOOK, relative, startTime=ghl.at(2, "10:00"))
    yesterday = timezone.now() - timedelta(1)
    Booking.objects.update(created_at=yesterday)
    if carried_out:
        ghl.booked[-1]["dateAdded"] = yesterday.isoformat()
    else:
        ghl.add_appointment(patient[0], ghl.at(2, "10:00"))

    disputed = ghl.booked[-1]["id"]
    assert (disputed in listed(ana), disputed in listed(relative)) == (not carried_out, carried_out)


def test_an_unanswered_booking_does_not_claim_an_older_appointment_moved_to_its_time(ghl, ana, patient, relative):
    _known, appointment = patient
    appointment["dateAdded"] = (timezone.now() - timedelta(1)).isoformat()
    ghl.fail("create_appointment", hang_up)
    ask(BOOK, relative, startTime=ghl.at(2, "10:00"))

    assert ask(RESCHEDULE, ana, newStartTime=ghl.at(2, "10:00")).answer["status"] == "rescheduled"

    assert (listed(relative), listed(ana)) == ([], [appointment["id"]])


def test_nobody_inherits_the_appointment_of_a_deleted_booker(ghl, ana, relative, actor):
    ask(BOOK, relative, startTime=ghl.at(2, "10:00"))
    contact_delete(contact=relative, actor=actor)

    assert (Customer.objects.count(), Booking.objects.get().customer) == (0, None)
    assert ask(CANCEL, ana).answer["status"] == "no_appointments"


def test_appointments_outlive_disconnecting_and_connecting_again(workspace, clinic, ghl, ana, relative, actor):
    own = ask(BOOK, relative, startTime=ghl.at(2, "10:00")).answer["appointmentId"]
    connection_delete(connection=clinic, actor=actor)
    elsewhere = ghl.connection_values(location_id=OTHER_LOCATION, access_token=ghl.issue_token(OTHER_LOCATION))
    connection_create(workspace=workspace, values=elsewhere, actor=actor)
    assert listed(relative) == []

    connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor)

    assert (listed(relative), listed(ana)) == ([own], [])


@pytest.mark.parametrize("field", ["phone_number", "whatsapp_number"])
def test_an_appointment_booked_by_email_stays_theirs_once_they_have_a_phone(workspace, ghl, patient, actor, field):
    eva = make_contact(workspace, first_name="Eva", email="ana@example.com")
    own = ask(BOOK, eva, startTime=ghl.at(2, "10:00")).answer["appointmentId"]

    contact_update(contact=eva, changes={field: "+573009998877"}, actor=actor)

    assert listed(eva) == [own]
    assert ask(BOOK, eva, startTime=ghl.at(2, "10:00")).answer["status"] == "already_booked"
    assert ask(RESCHEDULE, eva, newStartTime=ghl.at(3, "10:00")).answer["status"] == "rescheduled"
    assert (ask(CANCEL, eva).answer["appointmentId"], ghl.booked) == (own, [patient[1]])


def test_an_unanswered_booking_is_found_after_the_identity_changes(ghl, relative, actor):
    ghl.fail("create_appointment", hang_up, carried_out=True)
    ask(BOOK, relative, startTime=ghl.at(2, "10:00"))
    contact_update(contact=relative, changes={"whatsapp_number": "+573009998877"}, actor=actor)

    assert ask(BOOK, relative, startTime=ghl.at(2, "11:00")).answer["status"] == "earlier_booking_found"


def test_a_merged_contact_has_the_appointments_of_both(workspace, ghl, beto, actor):
    by_email = make_contact(workspace, email="beto@example.com")
    days = {beto: 2, by_email: 3}
    own = [ask(BOOK, each, startTime=ghl.at(day, "10:00")).answer["appointmentId"] for each, day in days.items()]

    assert listed(contact_merge(contact=by_email, duplicate=beto, actor=actor)) == own


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("+5491155550102", "+541155550102"), ("+541155550102", "+5491155550102"), ("+525512345678", "+5215512345678")],
)
def test_a_patient_is_found_under_the_other_spelling_of_their_number(workspace, ghl, ours, theirs):
    known = ghl.add_contact(phone=theirs)
    by_staff = ghl.add_appointment(known, ghl.at(4, "10:00"))
    eva = make_contact(workspace, whatsapp_number=ours)

    own = ask(BOOK, eva, startTime=ghl.at(2, "10:00")).answer["appointmentId"]

    assert (listed(eva), list(ghl.contacts.values())) == ([own, by_staff["id"]], [known])
    under_ours = ghl.add_appointment(ghl.add_contact(phone=ours), ghl.at(5, "10:00"))
    assert listed(eva) == [own, by_staff["id"], under_ours["id"]]
    assert not ghl.received("upsert_contact")


@pytest.mark.parametrize("identity", [{"email": "hijo@example.com"}, {"whatsapp_number": "+573009998877"}])
def test_a_secondary_email_or_phone_neither_overwrites_nor_opens_a_record(workspace, ghl, patient, identity):
    known, _appointment = patient
    known |= {"additionalEmails": ["hijo@example.com"], "additionalPhones": ["+573009998877"]}
    before, son = dict(known), make_contact(workspace, first_name="Hijo", **identity)

    own = ask(BOOK, son, startTime=ghl.at(2, "10:00")).answer["appointmentId"]

    assert (listed(son), known) == ([own], before)


def test_asking_about_appointments_adds_nobody(ghl, ana):
    assert ask(CANCEL, ana).answer["status"] == "no_appointments"
    assert not ghl.contacts


def test_a_token_that_may_not_search_still_finds_and_books(ghl, ana, patient):
    denied = Reply({"statusCode": 401, "message": "The token is not authorized for this scope."}, 401)
    ghl.fail("find_contact", denied, times=9)

    assert listed(ana) == [patient[1]["id"]]
    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00")).answer["status"] == "booked"
    assert Connection.objects.get().problem == ""
