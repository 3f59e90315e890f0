"""No customer sees or changes another's appointment."""

import pytest

from tests.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, ask
from tests.support.builders import make_contact
from tests.support.gohighlevel_server import OTHER_LOCATION, PRIVATE
from tools.integrations.services import connection_create
from workspaces.contacts.services import contact_update

pytestmark = pytest.mark.usefixtures("clinic")


@pytest.fixture
def patient(ghl, ana):
    """Ana as the staff entered her, with an appointment that they made."""
    known = ghl.add_contact(firstName="Ana María", phone=ana.whatsapp_number, email="ana@example.com")
    return known, ghl.add_appointment(known, ghl.at(4, "10:00"))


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
