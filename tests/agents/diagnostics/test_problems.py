import pytest

from agents.diagnostics import apply_fix, diagnose
from agents.models import Agent
from tests.support.builders import make_agent, make_tool, run
from tests.support.pages import url
from tools.models import Tool
from tools.services import tool_update
from workspaces.actors import Actor, Door
from workspaces.contacts.models import PropertyDefinition

URL = "https://api.example.com/pedidos"
PROMPT = "Cuando pregunten por un pedido, usa consultar_pedido."

pytestmark = pytest.mark.usefixtures("model_server")


def found(agent):
    return [(problem.code, problem.function_name) for problem in diagnose(Agent.objects.get(pk=agent.pk))]


def fix_first(agent, actor):
    assert apply_fix(agent=agent, key=diagnose(agent)[0].key, actor=actor)


def test_a_sound_agent_has_no_problem(workspace):
    agent = make_agent(workspace, prompt=PROMPT + " Pasa buscar_archivados y {{contact.email}}.")
    make_tool(workspace, URL, agent=agent, parameters=[{"name": "buscar_archivados", "type": "boolean"}])
    assert found(agent) == []


def test_a_misspelt_function_is_corrected(workspace, actor):
    agent = make_agent(workspace, prompt="Usa consultar_pedidos.")
    make_tool(workspace, URL, agent=agent)
    assert found(agent) == [("unknown_function", "consultar_pedidos"), ("not_mentioned", "consultar_pedido")]
    assert diagnose(agent)[0].suggestion == "consultar_pedido"
    fix_first(agent, actor)
    assert Agent.objects.get().prompt == "Usa consultar_pedido."


def test_a_function_that_is_only_similar_gets_no_one_click_fix(workspace, actor):
    agent = make_agent(workspace, prompt=PROMPT)
    make_tool(workspace, URL, agent=agent, function_name="cancelar_pedido")
    problem = diagnose(agent)[0]
    assert problem.suggestion == "cancelar_pedido"
    assert not apply_fix(agent=agent, key=problem.key, actor=actor)


def test_an_unlinked_and_disabled_tool_takes_two_fixes(workspace, actor):
    agent = make_agent(workspace, prompt=PROMPT)
    tool_update(tool=make_tool(workspace, URL), changes={"enabled": False}, actor=actor)
    for code in ("not_linked", "disabled"):
        assert found(agent) == [(code, "consultar_pedido")]
        fix_first(agent, actor)
    assert found(agent) == []


@pytest.mark.parametrize(
    ("prompt", "problems"), [("Ayuda a reservar mesa.", []), ("Usa reservar.", [("not_linked", "reservar")])]
)
def test_a_one_word_function_counts_only_where_it_is_meant(workspace, prompt, problems):
    make_tool(workspace, URL, function_name="reservar")
    assert found(make_agent(workspace, prompt=prompt)) == problems


def test_a_native_function_needs_its_integration(workspace):
    agent = make_agent(workspace, prompt="Busca con search_tiendanube_products.")
    assert found(agent) == [("not_connected", "search_tiendanube_products")]


def test_a_tool_never_named_gets_a_sentence(workspace, actor):
    agent = make_agent(workspace, prompt="Eres amable.")
    make_tool(workspace, URL, agent=agent)
    fix_first(agent, actor)
    assert Agent.objects.get().prompt.startswith(
        "Eres amable.\n\nCuando el cliente necesite «Consultar pedido», llama a"
    )
    assert found(agent) == []


def test_unknown_placeholders_are_corrected_or_created(workspace, actor):
    agent = make_agent(workspace, prompt=PROMPT + " Envía {{contact.dni}}.")
    make_tool(workspace, URL, agent=agent, boundParameters=[{"name": "correo", "value": "{{contact.emial}}"}])
    assert found(agent) == [("unknown_property", None), ("unknown_property", "consultar_pedido")]
    fix_first(agent, actor)
    fix_first(agent, actor)
    assert found(agent) == []
    assert Tool.objects.get().settings["boundParameters"][0]["value"] == "{{contact.email}}"


@pytest.mark.parametrize(
    ("written", "fixed", "created"),
    [
        ("{{contact.nombre}}", "{{contact.firstName}}", []),
        ("{{ contact.teléfono }}", "{{contact.phoneNumber}}", []),
        ("{{contact.last_name}}", "{{contact.lastName}}", []),
        ("{{Contacto.correo}}", "{{contact.email}}", []),
        ("{contact.email} o {{contact.email}}", "{{contact.email}} o {{contact.email}}", []),
        ("{{contact.año}}", "{{contact.anio}}", ["anio"]),
        ("{{contact.obra-social}}", "{{contact.obra_social}}", ["obra_social"]),
        ("{{contact.nroSocio}}", "{{contact.nroSocio}}", ["nroSocio"]),
    ],
)
def test_following_the_fixes_ends_in_a_placeholder_that_is_filled(workspace, actor, written, fixed, created):
    agent = make_agent(workspace, prompt=f"Envía {written}.")
    for _fix in range((written != fixed) + len(created)):
        fix_first(Agent.objects.get(), actor)
    assert found(agent) == []
    assert Agent.objects.get().prompt == f"Envía {fixed}."
    assert [row.codename for row in PropertyDefinition.objects.all()] == created


def test_dropped_settings_are_reported_until_each_is_written_again(workspace, actor):
    agent = make_agent(workspace, prompt=PROMPT)
    tool = make_tool(workspace, URL, agent=agent, timeoutMs=900, metadataInBody=False)
    for _save in range(2):
        tool_update(tool=tool, changes={"settings": {}}, actor=Actor(Door.STUDIO_TOOL_FORM))
    tool_update(tool=tool, changes={"settings": {"timeoutMs": 700}}, actor=actor)

    [problem] = diagnose(agent)
    assert "se descartó metadataInBody: false, y nadie" in problem.message
    fix_first(agent, actor)
    assert Tool.objects.get().settings == tool.settings | {"timeoutMs": 700}
    assert found(agent) == []


def test_a_tool_that_mostly_fails(workspace, worker, endpoint):
    agent = make_agent(workspace, prompt=PROMPT)
    tool = make_tool(workspace, endpoint.url(), agent=agent)
    endpoint.respond(status=500)
    *_earlier, last = (run(tool) for _call in range(3))
    [problem] = diagnose(agent)
    assert (problem.code, problem.remedy.row_id) == ("failing_tool", last.pk)


@pytest.mark.parametrize(
    ("model", "problems"), [("", [("no_model", None)]), ("openai:gpt", [("no_model", None)]), ("simulator", [])]
)
def test_no_usable_model(workspace, settings, model, problems):
    settings.DEFAULT_MODEL, settings.OPERATOR_PROVIDER_KEYS = "", {}
    assert found(make_agent(workspace, model=model)) == problems


def test_the_live_diagnosis_saves_nothing(studio, workspace):
    agent = make_agent(workspace, prompt="Hola")
    response = studio.post(url(workspace, "agent-diagnosis", agent.pk), {"prompt": "Usa emitir_factura"})
    assert 'data-code="unknown_function"' in response.text
    assert Agent.objects.get().prompt == "Hola"


SEARCH = {"q": "email:{{contact.email}} name:{{arg.numero}}"}


@pytest.mark.parametrize(
    ("changes", "warned"),
    [
        ({}, True),
        ({"jsonSchema": {"type": "object", "properties": {"numero": {"type": ["integer", "string"]}}}}, True),
        (
            {
                "bodyTemplate": {"q": "{{arg.correo}} {{arg.numero}}"},
                "boundParameters": [{"name": "correo", "value": "{{contact.email}}"}],
            },
            True,
        ),
        ({"parameters": [{"name": "numero", "pattern": "[0-9]+"}]}, False),
        ({"parameters": [{"name": "numero", "enum": ["a"]}]}, False),
        ({"parameters": [{"name": "numero", "type": "number"}]}, False),
        ({"bodyTemplate": {"q": "id:{{contact.id}} email:{{contact.email|escape}} '{{arg.numero|escape}}'"}}, False),
        ({"bodyTemplate": {"email": "{{contact.email}}", "name": "{{arg.numero}}"}}, False),
        ({"readOnly": True, "ownerCheck": {"path": "id", "equals": "{{contact.id}}"}}, False),
    ],
)
def test_free_text_beside_contact_data_needs_a_guard(workspace, changes, warned):
    agent = make_agent(workspace, prompt=PROMPT)
    make_tool(workspace, URL, agent=agent, **{"bodyTemplate": SEARCH, **changes})
    assert found(agent) == [("unguarded_argument", "consultar_pedido")] * warned


@pytest.mark.parametrize(
    ("changes", "warned"),
    [
        ({"method": "GET"}, True),
        ({"method": "DELETE"}, True),
        ({"queryParameters": ["numero"]}, True),
        ({"method": "GET", "jsonSchema": {"type": "object", "properties": {"numero": {"type": "string"}}}}, True),
        ({"method": "POST"}, False),
        ({"method": "GET", "queryTemplate": {"id": "{{arg.numero}}"}}, False),
    ],
)
def test_a_url_that_overrides_a_parameter_is_flagged(workspace, changes, warned):
    agent = make_agent(workspace, prompt=PROMPT)
    make_tool(workspace, URL + "?numero=1042", agent=agent, **changes)
    assert found(agent) == [("parameter_in_url", "consultar_pedido")] * warned


def test_a_placeholder_in_a_filter_is_flagged(workspace):
    agent = make_agent(workspace, prompt=PROMPT)
    make_tool(workspace, URL, agent=agent, responseFilter="[?email=='{{contact.email}}']")
    assert found(agent) == [("placeholder_in_filter", "consultar_pedido")]


def test_a_property_that_a_template_needs_is_missed_once_deleted(workspace, actor):
    agent = make_agent(workspace, prompt=PROMPT)
    PropertyDefinition.objects.create(workspace=workspace, codename="dni", label="DNI")
    make_tool(workspace, URL, agent=agent, bodyTemplate=["{{contact.dni|escape}}", "{{arg.numero}}"])
    PropertyDefinition.objects.all().delete()

    assert "nunca enviará nada" in diagnose(agent)[0].message
    fix_first(agent, actor)
    assert found(agent) == []


@pytest.mark.parametrize(
    ("written", "handoff", "found"),
    [
        ("transfer_to_human", True, []),
        ("transfer_to_humano", True, [("unknown_function", "transfer_to_human")]),
        ("transfer_to_human", False, [("unknown_function", None)]),
    ],
)
def test_a_prompt_may_name_the_handover_of_an_agent_that_has_it(workspace, written, handoff, found):
    agent = make_agent(workspace, prompt=f"Si piden una persona, usa {written}.", model="simulator", handoff=handoff)
    assert [(problem.code, problem.suggestion) for problem in diagnose(agent)] == found
