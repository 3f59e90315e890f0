import json

import pytest
from django.db import DatabaseError

from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_contact, make_tool
from tests.support.clinic_contacts import *  # noqa: F403
from tests.support.clinic_contacts import WHATSAPP, learned
from tests.support.pages import url
from tests.tools.helpers import URL, call_now, codes
from tools.models import Source
from workspaces.actors import SYSTEM
from workspaces.contacts.models import PropertyDefinition
from workspaces.contacts.services import contact_update, property_definition_delete

TOKEN = "tok-0123456789abcdef"


@pytest.fixture
def lookup(workspace, patient, endpoint):
    def make(answer, status=200, **settings):
        endpoint.respond(answer if isinstance(answer, str) else json.dumps(answer), status)
        return make_tool(workspace, endpoint.url(), **{"method": "GET", "saveToContact": {"dni": "id"}, **settings})

    return make


def test_values_are_saved_in_the_type_of_their_field(lookup, patient):
    paths = {"firstName": "n", "dni": "id", "peso": "kg", "socio": "s", "nacimiento": "f", "id_paciente": "filas[].p"}
    answer = '{"n":"Ana","id":12345678901234567890,"kg":61.50,"s":0,"f":"1990-03-05T00:00:00Z","filas":[{"p":10.10}]}'

    record = call_now(lookup(answer, saveToContact=paths), contact=patient)

    texts = {"firstName": "Ana", "dni": "12345678901234567890", "id_paciente": "10.10"}
    assert learned(patient) == {**texts, "peso": 61.5, "socio": False, "nacimiento": "1990-03-05"}
    assert (record.result, {each["status"] for each in record.saved_to_contact}) == (answer, {"saved"})


@pytest.mark.parametrize(
    ("status", "rules", "is_saved"),
    [
        (404, {}, False),
        (200, {"errorWhen": "error"}, False),
        (200, {"errorWhen": "abs(error)"}, False),
        (200, {"ownerCheck": {"path": "otro", "equals": "{{contact.whatsappNumber}}"}}, False),
        (200, {"ownerCheck": {"path": "tel", "equals": "{{contact.whatsappNumber}}"}}, True),
        (200, {"responseFilter": "tel"}, True),
        (200, {"responseFilter": "abs(tel)"}, True),
    ],
)
def test_only_a_success_that_is_the_customers_is_saved_whatever_the_filter(lookup, patient, status, rules, is_saved):
    tool = lookup({"id": "7", "error": "no", "tel": WHATSAPP, "otro": "+5491155550199"}, status, **rules)

    record = call_now(tool, contact=patient)

    assert (learned(patient), bool(record.saved_to_contact)) == ({"dni": "7"} if is_saved else {}, is_saved)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({}, "no trae ese dato"),
        ({"id": " "}, "no trae ese dato"),
        ({"id": []}, "no trae ese dato"),
        ({"id": [1, 2]}, "varios valores"),
        ({"id": {"a": 1}}, "grupo de campos"),
        ({"id": "x" * 2001}, "hasta 2000 caracteres"),
        ({"id": True}, "Debe ser un texto"),
        ({"id": f"Bearer {TOKEN}"}, "secreto"),
        ("<html>", "no es JSON"),
    ],
)
def test_what_cannot_be_saved_keeps_the_old_value_and_is_explained(lookup, patient, studio, answer, reason):
    contact_update(contact=patient, changes={"properties": {"dni": "7"}}, actor=SYSTEM)

    record = call_now(lookup(answer, headers={"Authorization": f"Bearer {TOKEN}"}), contact=patient)

    assert (record.outcome, learned(patient)) == ("success", {"dni": "7"})
    page = studio.get(url(patient.workspace, "call-detail", record.pk)).text
    assert "No se guardó" in page and reason in page and TOKEN not in page


def test_the_other_values_are_saved_when_some_are_refused(lookup, patient):
    make_contact(patient.workspace, email="beto@example.com")
    paths = {"email": "correo", "peso": "correo", "socio": "id", "dni": "id"}
    tool = lookup({"id": 1, "correo": "beto@example.com"}, saveToContact=paths)
    property_definition_delete(definition=PropertyDefinition.objects.get(codename="socio"), actor=SYSTEM)

    record = call_now(tool, contact=patient)

    assert learned(patient) == {"dni": "1"}
    assert [each["reason"] for each in record.saved_to_contact] == [
        "Otro contacto ya tiene este dato.",
        "Escribe un número, como 1500 o 1,5.",
        "Los contactos ya no tienen esa propiedad.",
        "",
    ]


def test_a_failure_to_save_does_not_turn_a_booking_into_an_unknown(lookup, patient, monkeypatch):
    def fail(**kwargs):
        raise DatabaseError

    monkeypatch.setattr("tools.calls.saving.contact_update", fail)

    record = call_now(lookup({"id": "7"}, method="POST"), contact=patient)

    assert (record.outcome, record.saved_to_contact[0]["status"]) == ("success", "not_saved")


def test_probar_shows_what_would_be_saved_and_changes_no_contact(lookup, patient):
    tool = lookup({"id": "siete"}, saveToContact={"dni": "id", "peso": "id"})

    record = call_now(tool, contact=patient, source=Source.TEST)

    assert ([each["status"] for each in record.saved_to_contact], learned(patient)) == (["previewed", "not_saved"], {})


def test_run_saves_to_the_contact_that_it_is_given(worker, lookup, patient):
    api, path = ApiClient(make_key(patient.workspace)), f"tools/{lookup({'id': 7}).pk}/run/"

    without, given = (api.post(path, {"arguments": {}, **more}).json() for more in ({}, {"contactId": str(patient.pk)}))

    assert without["savedToContact"][0]["reason"] == "La llamada no tenía contacto."
    assert given["savedToContact"] == [{"field": "dni", "value": "7", "status": "saved", "reason": ""}]
    assert learned(patient) == {"dni": "7"}


@pytest.mark.parametrize(
    ("paths", "where", "code"),
    [
        ({"whatsappNumber": "tel"}, ".whatsappNumber", "not_writable"),
        ({"instagramUsername": "ig"}, ".instagramUsername", "not_writable"),
        ({"id": "id"}, ".id", "not_found"),
        ({"dni": "a["}, ".dni", "invalid_filter"),
        ({"dni": "a[?b=='{{contact.email}}'].id"}, ".dni", "placeholder"),
        ({"dni": None}, ".dni", "required"),
        (["dni"], "", "invalid"),
        ({f"p{number}": "a" for number in range(21)}, "", "too_many"),
    ],
)
def test_a_wrong_setting_is_refused(workspace, patient, paths, where, code):
    assert codes(make_tool, workspace, URL, saveToContact=paths) == {f"settings.saveToContact{where}": code}
