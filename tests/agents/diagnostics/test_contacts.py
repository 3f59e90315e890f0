import pytest

from agents.diagnostics import apply_fix, diagnose
from agents.models import Agent
from tests.support.builders import make_agent, make_tool
from tests.support.clinic_contacts import *  # noqa: F403
from tests.tools.helpers import URL
from tools.services import tool_update
from workspaces.contacts.models import PropertyDefinition
from workspaces.contacts.services import property_definition_delete

pytestmark = pytest.mark.usefixtures("model_server", "patient")

DNI = "{{contact.dni}}"
UNVERIFIED = [("unverified_identity", "consultar_pedido")]


def agent_with(workspace, writes, prompt="", **settings):
    agent = make_agent(workspace, prompt=f"Usa consultar_pedido. {prompt}", writes_contact=writes)
    return agent, make_tool(workspace, URL, agent=agent, **settings)


def found(agent):
    return [(problem.code, problem.function_name) for problem in diagnose(Agent.objects.get(pk=agent.pk))]


@pytest.mark.parametrize(
    "rules",
    [
        {"method": "GET", "ownerCheck": {"path": "dni", "equals": DNI}},
        {"boundParameters": [{"name": "dni", "value": DNI}]},
        {"parameters": [], "bodyTemplate": {"q": ["dni='{{contact.dni|escape}}'"]}},
        {"parameters": [], "method": "GET", "queryTemplate": {"dni": DNI}},
        {"parameters": [{"name": "dni", "type": "string", "description": f"Pasa {DNI}"}]},
        {"jsonSchema": {"type": "object", "properties": {"dni": {"type": "string", "description": DNI}}}},
    ],
)
def test_a_field_that_the_customer_dictates_and_a_tool_trusts_is_flagged_until_unticked(workspace, actor, rules):
    agent, _tool = agent_with(workspace, ["dni", "peso"], **rules)
    assert found(agent) == UNVERIFIED

    assert apply_fix(agent=agent, key=diagnose(agent)[0].key, actor=actor)

    assert (found(agent), Agent.objects.get().writes_contact) == ([], ["peso"])


def test_a_placeholder_in_the_description_counts_while_the_tool_is_on(workspace, actor):
    agent, tool = agent_with(workspace, ["dni"])
    tool_update(tool=tool, changes={"description": f"Pasa siempre {DNI}."}, actor=actor)
    assert found(agent) == UNVERIFIED

    tool_update(tool=tool, changes={"enabled": False}, actor=actor)

    assert found(agent) == [("disabled", "consultar_pedido")]


def test_a_placeholder_in_the_prompt_counts(workspace):
    assert found(agent_with(workspace, ["dni"], f"Pásale {DNI}.")[0]) == [("unverified_identity", None)]


@pytest.mark.parametrize(("method", "expected"), [("POST", []), ("GET", UNVERIFIED)])
def test_a_name_counts_only_in_a_tool_that_reads_and_a_yes_or_no_never(workspace, method, expected):
    bound = [{"name": "nombre", "value": "{{contact.firstName}}"}, {"name": "socio", "value": "{{contact.socio}}"}]
    assert found(agent_with(workspace, ["firstName", "socio"], method=method, boundParameters=bound)[0]) == expected


@pytest.mark.parametrize(("writes", "expected"), [(["dni"], []), ([], [("nothing_to_save", "save_contact_data")])])
def test_a_prompt_may_name_the_function_once_a_field_is_ticked(workspace, writes, expected):
    assert found(agent_with(workspace, writes, "Guarda el DNI con save_contact_data.")[0]) == expected


def test_a_tool_that_has_the_functions_name_is_flagged(workspace):
    agent = make_agent(workspace, prompt="Usa save_contact_data.", writes_contact=["dni"])
    make_tool(workspace, URL, agent=agent, function_name="save_contact_data")
    assert found(agent) == [("name_taken", "save_contact_data")]


def test_a_tool_that_saves_to_a_deleted_property_is_flagged(workspace, actor):
    agent, _tool = agent_with(workspace, [], saveToContact={"dni": "id"})
    assert found(agent) == []

    property_definition_delete(definition=PropertyDefinition.objects.get(codename="dni"), actor=actor)

    assert found(agent) == [("unknown_property", "consultar_pedido")]
