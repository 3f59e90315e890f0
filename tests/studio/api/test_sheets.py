import pytest

from tests.support.api_client import refusals
from tests.support.builders import make_contact
from tests.workspaces.sheets.helpers import stored, xlsx
from workspaces.sheets.limits import MAX_FILE_BYTES
from workspaces.sheets.models import ContactImport


def send(api, content, content_type="text/csv", **query):
    return api.request("POST", "contacts/import/", content, content_type, query_params=query)


def test_a_file_is_tried_imported_and_exported(api, workspace, worker):
    make_contact(workspace, first_name="Ana", email="ana@example.com")
    file = xlsx([["firstName", "email"], ["Anita", "ana@example.com"], ["Eva", "eva@example.com"], ["Nadie"]])
    reason = "Falta el WhatsApp, el teléfono, el correo o el Instagram."
    expected = {"created": 1, "updated": 1, "rejected": [{"row": 4, "reason": reason}]}

    assert send(api, file, "application/octet-stream", dryRun="true").json() == expected
    assert [each["firstName"] for each in stored()] == ["Ana"]
    assert send(api, file, "application/x-www-form-urlencoded").json() == expected
    assert not ContactImport.objects.exists()

    export = api.get("contacts/export/")
    assert export["Content-Type"] == "text/csv; charset=utf-8"
    assert export.content.decode("utf-8-sig").startswith('"firstName","lastName","whatsappNumber"')
    assert send(api, export.content).json() == {"created": 0, "updated": 0, "rejected": []}


@pytest.mark.parametrize(("content", "code"), [(b"", "empty"), (b"Nombre\nAna", "no_key_column")])
def test_a_file_that_cannot_be_imported_is_refused_by_code(api, worker, content, code):
    assert refusals(send(api, content)) == {("file", code)}


def test_a_form_and_a_file_past_the_limit_are_refused(api):
    assert send(api, b"--x", "multipart/form-data; boundary=x").status_code == 415
    assert send(api, b"a" * (MAX_FILE_BYTES + 1)).status_code == 413


def test_an_import_that_outlasts_the_wait_goes_on(api, monkeypatch):
    monkeypatch.setattr("studio.api.sheets.WAIT_SECONDS", 0)

    response = send(api, b"email\nana@example.com")

    assert (response.status_code, response.json()["error"]["code"]) == (504, "still_running")
    assert ContactImport.objects.get().is_active
