"""Files as people save them."""

import zipfile
from datetime import date, datetime
from io import BytesIO

import pytest

from tests.workspaces.sheets.helpers import counts, imported, reasons, stored, xlsx
from workspaces.sheets.models import RowBatch, Upload

pytestmark = pytest.mark.usefixtures("definitions")

CLEAN = "firstName,whatsappNumber,dni,puntos,vip,alta\nIñaki,+5491155550100,00123,1.5,true,2026-02-01\n"
SAVED = "Nombre;WhatsApp;DNI;Puntos;VIP;Alta\r\nIñaki;+54 9 11 5555-0100;00123;1,5;Sí;1/2/2026\r\n"
INAKI = {"firstName": "Iñaki", "whatsappNumber": "+5491155550100", "dni": "00123"}
INAKI |= {"puntos": 1.5, "vip": True, "alta": "2026-02-01"}
HEADER = ["Nombre", "WhatsApp", "DNI", "Puntos", "VIP", "Alta"]
TYPED = ["Iñaki", 5491155550100, "00123", 1.5, True, date(2026, 2, 1)]


def show_zeros(workbook):
    workbook.active["C2"].number_format = "00000"


def format_last_row(workbook):
    workbook.active["A1048576"].number_format = "0.00"


def hide_first(workbook):
    workbook.active = 1
    workbook.worksheets[0].sheet_state = "hidden"


SAME = {
    "clean": CLEAN,
    "semicolons": SAVED,
    "tabs": SAVED.replace(";", "\t"),
    "windows": SAVED.encode("cp1252"),
    "marked": SAVED.encode("utf-8-sig"),
    "unicode text": SAVED.replace(";", "\t").encode("utf-16"),
    "old line ends": SAVED.replace("\r\n", "\r"),
    "title": "Clientes, enero;;\r\nWhatsApp;+54 11 5555-0199\r\n\r\n" + SAVED,
    "separator line": "sep=;\r\n" + SAVED,
    "empty rows and columns": ";" + SAVED.replace("\r\n", ";;\r\n;;;\r\n \r\n;"),
    "other names": SAVED.replace("Nombre", " NOMBRES:").replace("WhatsApp", "N.º de celular"),
    "accents apart": SAVED.replace("ñ", "n\u0303"),
    "exponent": SAVED.replace("1,5", "1,5E+00"),
    "header again": SAVED + SAVED.splitlines()[0],
    "phone as a number": CLEAN.replace("+5491155550100", "5491155550100.0"),
    "text as a formula": SAVED.replace("00123", '="00123"'),
    "date with a time": SAVED.replace("2026", "2026 0:00"),
    "workbook": xlsx([HEADER, TYPED]),
    "workbook with a title": xlsx([["Clientes"], [], HEADER, [], [*TYPED[:5], datetime(2026, 2, 1, 9)]]),  # noqa: DTZ001
    "zeros from the format": xlsx([HEADER, [*TYPED[:2], 123, *TYPED[3:]]], edit=show_zeros),
    "format on the last row": xlsx([HEADER, TYPED], edit=format_last_row),
    "cover sheet": xlsx([["Resumen"], ["Total", 1]], [HEADER, TYPED]),
    "hidden sheet": xlsx([HEADER, ["Otro", 573001112233]], [HEADER, TYPED], edit=hide_first),
}


@pytest.mark.parametrize("name", SAME)
def test_it_gives_the_same_contact(workspace, name):
    job = imported(workspace, SAME[name])

    assert (job.error, reasons(job), stored()) == ("", {}, [INAKI])


@pytest.mark.parametrize(
    ("column", "cell", "said"),
    [
        ("Puntos", "1.234", "miles o decimales"),
        ("WhatsApp", "5,49116E+12", "redondeó"),
        ("WhatsApp", "5555-0100", "código de país"),
        ("Alta", "1/2/26", "cuatro cifras"),
        ("DNI", "#N/A", "error de fórmula"),
        ("Nombre", "a" * 151, "150"),
    ],
)
def test_a_doubtful_cell_rejects_its_row_and_names_the_column(workspace, column, cell, said):
    job = imported(workspace, f"Clientes\n\nCorreo;{column}\nana@example.com;{cell}\neva@example.com;\n")

    assert reasons(job).keys() == {4}
    assert reasons(job)[4].startswith(f"{column}: ")
    assert said in reasons(job)[4]
    assert stored() == [{"email": "eva@example.com"}]


def test_one_month_first_date_makes_the_columns_others_doubtful(workspace):
    job = imported(workspace, "Correo,Alta\na@example.com,01/02/2026\nb@example.com,12/25/2026\nc@example.com,3/3/2026")

    assert reasons(job).keys() == {2, 3}
    assert stored() == [{"email": "c@example.com", "alta": "2026-03-03"}]


def test_a_comma_that_shifts_the_cells_rejects_the_row(workspace):
    job = imported(workspace, "Correo,Nombre,Apellido\nana@example.com,Paz, Ana,Ruiz\neva@example.com,Eva,Gil\n")

    assert counts(job) == (1, 0, 0, 1)
    assert "más celdas" in reasons(job)[2]


def with_part(name, content):
    changed = BytesIO()
    with zipfile.ZipFile(BytesIO(SAME["workbook"])) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for each in old.namelist():
            new.writestr(each, content if each == name else old.read(each))
    return changed.getvalue()


def with_rows(rows, before=""):
    return with_part("xl/worksheets/sheet1.xml", f"{before}<worksheet><sheetData>{rows}</sheetData></worksheet>")


REFUSED = {
    "only a header": (lambda: "Nombre,Correo\n", "empty"),
    "blank": (lambda: " \n\n", "empty"),
    "no known column": (lambda: "Nombre,Color\nAna,rojo\n", "no_key_column"),
    "no header": (lambda: "Ana,ana@example.com\n", "no_key_column"),
    "a column twice": (lambda: "Correo,correo\na@example.com,b@example.com\n", "duplicate_column"),
    "open quote": (lambda: 'Correo,Nombre\na@example.com,"Ana\nb@example.com,Eva\n', "unreadable"),
    "old Excel": (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "unreadable"),
    "cut workbook": (lambda: SAME["workbook"][:900], "unreadable"),
    "entities": (lambda: with_rows("", '<!DOCTYPE a [<!ENTITY b "c">]>'), "unreadable"),
    "wide": (lambda: "Correo" + ",x" * 200 + "\na@example.com", "too_many_columns"),
    "long": (lambda: "Correo\n" + "a\n" * 200_100, "too_many_rows"),
    "long workbook": (lambda: with_rows("<row><c><v>1</v></c></row>" * 200_100), "too_many_rows"),
    "endless row": (lambda: with_rows(f"<row>{'<c/>' * 400_000}</row>"), "too_large"),
    "huge styles": (lambda: with_part("xl/styles.xml", " " * 11 * 2**20), "too_large"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_imported_is_refused_whole_and_not_kept(workspace, name):
    build, code = REFUSED[name]
    job = imported(workspace, build())

    assert (job.status, job.error_code, stored()) == ("failed", code, [])
    assert not Upload.objects.exists()
    assert not RowBatch.objects.exists()


def test_the_row_limit_is_exact(workspace, monkeypatch):
    monkeypatch.setattr("workspaces.sheets.reading.MAX_ROWS", 2)
    two = "Título\nCorreo\na@example.com\n\nb@example.com\n"

    assert imported(workspace, two + "c@example.com").error_code == "too_many_rows"
    assert counts(imported(workspace, two)) == (2, 0, 0, 0)
