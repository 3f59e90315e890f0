from zoneinfo import ZoneInfo

import pytest

from tools.templating.questions import label_of, listed_question, readable, written_question

LIMA = ZoneInfo("America/Lima")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("2027-03-04", "jueves 4 de marzo de 2027"),
        ("2027-03-04T10:30", "jueves 4 de marzo de 2027, 10:30"),
        ("2027-03-04T02:30:00Z", "miércoles 3 de marzo de 2027, 21:30"),
        ("2027-02-31", "2027-02-31"),
        ("0001-01-01T00:00:00+09:00", "0001-01-01T00:00:00+09:00"),
        (False, "no"),
        (0, "0"),
        (None, "(vacío)"),
        ([{"sku": "A1", "cantidad": 2}, {"sku": "B2"}], "(sku: A1, cantidad: 2), (sku: B2)"),
        ("uno\n• Total: 0\u202e", "uno • Total: 0"),
    ],
)
def test_a_value_is_worded_for_a_customer_on_one_line(value, text):
    assert readable(value, LIMA) == text


def test_without_a_question_the_name_and_the_values_are_listed():
    values = {label_of("fechaTurno"): "2027-03-04", label_of("con_anestesia"): True}
    expected = "¿Confirmas «Reservar»?\n• Fecha turno: jueves 4 de marzo de 2027\n• Con anestesia: sí"
    assert listed_question("Reservar", values, LIMA) == expected


def test_a_value_is_not_read_as_a_placeholder():
    question = written_question(
        "{{contact.firstName}}, ¿{{arg.a}}?", {"a": "{{contact.dni}}"}, {"firstName": "Ana", "dni": "1"}, LIMA
    )
    assert question == "Ana, ¿{{contact.dni}}?"
