import json

import pytest

from tests.studio.web.tools.test_request_and_response import edit, ticks
from tests.support.builders import make_tool
from tests.support.clinic_contacts import *  # noqa: F403
from tests.support.pages import resubmit
from tests.tools.helpers import URL, call_now
from tools.models import Source, Tool


@pytest.fixture
def tool(workspace, patient, endpoint):
    endpoint.respond(json.dumps({"pacientes": [{"id": 7, "DNI": "30111222", "sede": 1}]}))
    tool = make_tool(workspace, endpoint.url(), method="GET")
    call_now(tool, source=Source.TEST)
    return tool


def picked(studio, tool, **targets):
    """Tick each field of a patient. A target of None leaves the list as it came."""
    page, typed = studio.get(edit(tool)), {}
    for key, target in targets.items():
        tick = ticks(page, saveToContact=[f"pacientes › {key}"])
        typed |= tick | ({f"option-{name}": target for name in tick} if target else {})
    return resubmit(studio, edit(tool), **typed)


def test_a_tick_saves_to_the_chosen_field_or_to_its_namesake(studio, tool):
    picked(studio, tool, id="id_paciente", DNI=None)

    assert Tool.objects.get().settings["saveToContact"] == {"id_paciente": "pacientes[].id", "dni": "pacientes[].DNI"}


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"sede": None}, "Elige en qué dato"),
        ({"id": "dni", "DNI": "dni"}, "Dos campos se guardarían en «DNI»"),
        ({"id": "whatsappNumber"}, "identifica al cliente"),
    ],
)
def test_a_wrong_tick_is_refused_and_stays_on_the_page(studio, tool, targets, message):
    page = picked(studio, tool, **targets)

    assert message in page.text and len(page.context["response"].picks["saveToContact"]) == len(targets)
    assert "saveToContact" not in Tool.objects.get().settings


@pytest.mark.parametrize(
    "paths", [{"dni": 'a."Nº"', "email": "b[].c"}, {"dni": "a[0].id"}, {"dni": "id", "id_paciente": "id"}]
)
def test_the_setting_survives_a_save(studio, workspace, patient, paths):
    tool = make_tool(workspace, URL, saveToContact=paths)

    assert resubmit(studio, edit(tool)).status_code == 302
    assert Tool.objects.get().settings == tool.settings


@pytest.mark.parametrize(("typed", "message"), [("dni: id", "línea 1, columna 1"), ('{"x": "id"}', "el dato «x»")])
def test_a_wrong_hand_written_rule_is_refused(studio, tool, typed, message):
    assert message in resubmit(studio, edit(tool), saveToContact=typed).text
