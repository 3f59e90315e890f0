import csv
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workspaces.sheets.helpers import counts, imported, stored
from workspaces.contacts.models import Contact, DeletedProperty
from workspaces.contacts.services import property_definition_create
from workspaces.scoping import in_workspace
from workspaces.sheets.cells import as_cell, read_cell
from workspaces.sheets.exporting import contacts_csv, decimal_mark_in, rejections_csv


def table(content, delimiter=","):
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter))


@pytest.fixture
def awkward(add):
    first = {"dni": "00123", "puntos": -1.234, "vip": False, "alta": "2026-02-01"}
    add(first_name="=1+1", last_name='Ñu; "el",\nde', whatsapp_number="+5491155550100", properties=first)
    add(first_name="'=ya citado", last_name="#N/A", properties={"dni": "1E+10", "puntos": 123456789012345})
    add(first_name="@ana", email="ana@example.com", properties={"dni": "30.123.456", "puntos": 1.234})
    add()


@pytest.mark.both_databases
@pytest.mark.parametrize("options", [{}, {"decimal_mark": ",", "labels": True}], ids=["api", "studio"])
def test_an_export_imports_back_unchanged_here_or_elsewhere(
    workspace, other_workspace, definitions, awkward, actor, options
):
    content, before = contacts_csv(**options), stored()

    assert counts(imported(workspace, content)) == (0, 0, 4, 0)
    with in_workspace(other_workspace.pk):
        for each in definitions.values():
            values = {"codename": each.codename, "label": each.label, "type": each.type}
            property_definition_create(workspace=other_workspace, values=values, actor=actor)
        assert [counts(imported(other_workspace, content)) for _ in range(2)] == [(4, 0, 0, 0), (0, 0, 4, 0)]
        assert stored() == before


def test_a_spreadsheet_finds_nothing_to_run_or_to_round(awkward):
    row = table(contacts_csv(decimal_mark=",", labels=True), ";")[0]

    assert [row[name] for name in ("Nombre", "WhatsApp", "Dni")] == ["'=1+1", "'+5491155550100", "'00123"]
    assert [row[name] for name in ("Puntos", "Vip", "Alta")] == ["-1,2340", "No", "2026-02-01"]


@given(st.text("'=+-@#\"01.,eE/ a\n", min_size=1, max_size=8))
def test_any_text_comes_back_from_its_cell(text):
    assert as_cell(text)[0] not in "=+-@\n"
    assert read_cell(as_cell(text), "dni", "text", among_month_first=False) == text


@pytest.mark.parametrize(("country", "mark"), [("AR", ","), ("ES", ","), ("MX", "."), ("", "."), ("AC", ".")])
def test_the_decimal_mark_is_the_countrys(workspace, country, mark):
    workspace.country = country

    assert decimal_mark_in(workspace) == mark


def test_an_exported_row_can_change_its_identity_but_not_take_anothers(workspace, add):
    ana, eva = add(email="ana@example.com"), add(email="eva@example.com")

    job = imported(workspace, f"Correo,ID Puente\nana@example.com,{eva.pk}\nnueva@example.com,{ana.pk}")

    assert counts(job) == (0, 1, 0, 1)
    assert Contact.objects.get(email="nueva@example.com") == ana


def test_rejected_rows_come_back_as_a_file_that_imports_once_corrected(workspace, definitions):
    job = imported(workspace, "Nombre,Correo,DNI\nAna,ana@example.com,1\n=Eva,eva.example.com,007\n")

    content = rejections_csv(job, decimal_mark=".")

    (row,) = table(content)
    assert (row["Fila original"], row["Motivo del rechazo"][:8], row["Nombre"]) == ("3", "Correo: ", "'=Eva")
    assert counts(imported(workspace, content.replace(b"eva.", b"eva@"))) == (1, 0, 0, 0)
    assert {"firstName": "=Eva", "email": "eva@example.com", "dni": "007"} in stored()


def test_rejected_rows_that_nobody_corrected_are_rejected_again(workspace, definitions):
    rows = ["a@example.com;#N/A;", "b@example.com;2,03E+11;", "c@example.com;;01/02/2026", "d@example.com;;12/25/2026"]
    job = imported(workspace, "\n".join(["Correo;DNI;Alta", *rows]))

    assert counts(imported(workspace, rejections_csv(job, decimal_mark=","))) == (0, 0, 0, 4)


def test_a_deleted_propertys_values_are_not_exported_while_they_wait_to_be_cleared(workspace, definitions, add):
    add(first_name="Ana", properties={"dni": "reservado"})
    DeletedProperty.objects.create(workspace=workspace, codename="dni")
    definitions["dni"].delete()

    assert b"reservado" not in contacts_csv()
