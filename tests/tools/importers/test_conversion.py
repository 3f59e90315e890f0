import pytest

from tests.support.builders import make_contact, make_tool, run
from tests.support.pages import resubmit, url
from tests.tools.importers.helpers import SERVER, TEXT

SCHEMA = {"type": "object", "properties": dict.fromkeys(["id", "avisar", "hora", "nota"], TEXT)}
IMPORTED = {
    "jsonSchema": SCHEMA | {"additionalProperties": False},
    "queryParameters": ["avisar"],
    "boundParameters": [{"name": "cliente[correo]", "value": "{{contact.email}}"}],
    "headers": {"X-Key": "s3creto"},
    "metadataInBody": False,
}
BUTTON = "Convertir a plantilla"


@pytest.mark.parametrize("was_saved", [False, True], ids=["as imported", "after a save dropped the setting"])
def test_a_converted_tool_sends_the_same_request_and_survives_a_save(studio, workspace, endpoint, worker, was_saved):
    tool = make_tool(workspace, endpoint.url("/turnos/{id}"), **IMPORTED)
    page, contact = url(workspace, "tool-edit", tool.pk), make_contact(workspace, email="ana@example.com")
    arguments = {"id": "7", "avisar": "sí", "hora": "10:00"}
    run(tool, arguments, contact)
    if was_saved:
        assert BUTTON in studio.get(resubmit(studio, page).url).text
    assert BUTTON in studio.get(page).text

    for _time in range(2):
        assert "ya usa una plantilla" in studio.post(url(workspace, "tool-convert", tool.pk), follow=True).text
    assert resubmit(studio, page).status_code == 302
    run(tool, arguments, contact)

    before, after = endpoint.requests
    assert (after.target, after.body, set(after.headers)) == (before.target, before.body, set(before.headers))
    tool.refresh_from_db()
    assert tool.dropped_settings == {} and BUTTON not in studio.get(page).text


@pytest.mark.parametrize(
    "change",
    [{"jsonSchema": SCHEMA}, {"metadataInBody": True}, {"method": "GET"}],
    ids=lambda change: next(iter(change)),
)
def test_a_tool_that_needs_no_template_or_would_send_less_is_left_alone(studio, workspace, change):
    tool = make_tool(workspace, SERVER, **IMPORTED | change)
    page = studio.post(url(workspace, "tool-convert", tool.pk), follow=True).text
    tool.refresh_from_db()
    assert tool.version == 1 and "ya no hay una plantilla" in page and BUTTON not in page
