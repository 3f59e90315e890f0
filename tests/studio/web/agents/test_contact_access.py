import pytest

from agents.models import Agent
from agents.moving import agent_move
from tests.support.api_client import ApiClient, make_key, refusals
from tests.support.builders import make_agent, make_tool
from tests.support.clinic_contacts import *  # noqa: F403
from tests.support.pages import form_data, resubmit, url
from tests.tools.helpers import URL
from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_authenticate
from workspaces.contacts.models import PropertyDefinition
from workspaces.contacts.services import property_definition_create, property_definition_delete

pytestmark = pytest.mark.usefixtures("patient")


@pytest.fixture
def agent(workspace, patient):
    return make_agent(workspace, reads_contact=["peso", "dni", "firstName"], writes_contact=["dni"])


def access(agent=None):
    agent = agent or Agent.objects.get()
    return agent.reads_contact, agent.writes_contact


def test_ticks_are_saved_and_shown_in_the_history(studio, workspace, agent):
    address = url(workspace, "agent-edit", agent.pk)
    resubmit(studio, address)
    assert Agent.objects.get().version == 1

    resubmit(
        studio,
        address,
        **{"reads_contact-dni": "", "writes_contact-email": "on", "writes_contact-whatsappNumber": "on"},
    )

    assert access() == (["peso", "firstName"], ["dni", "email"])
    assert "Datos del contacto que puede guardar" in studio.get(url(workspace, "agent-history", agent.pk)).text
    assert "Correo electrónico, DNI" in studio.get(url(workspace, "agent-tools", agent.pk)).text


def test_a_tick_is_diagnosed_before_it_is_saved(studio, workspace, agent):
    make_tool(workspace, URL, agent=agent, boundParameters=[{"name": "correo", "value": "{{contact.email}}"}])
    typed, address = (
        form_data(studio.get(url(workspace, "agent-edit", agent.pk))),
        url(workspace, "agent-diagnosis", agent.pk),
    )

    assert "unverified_identity" not in studio.post(address, typed).text
    assert "unverified_identity" in studio.post(address, typed | {"writes_contact-email": "on"}).text


def test_a_deleted_property_leaves_the_agent_and_a_restore_says_so(studio, workspace, agent, actor):
    first = agent.history.get()

    property_definition_delete(definition=PropertyDefinition.objects.get(codename="dni"), actor=actor)

    assert (access(), agent.history.latest().history_actor) == ((["peso", "firstName"], []), actor.label)
    resubmit(studio, url(workspace, "agent-edit", agent.pk), **{"reads_contact-peso": ""})
    page = studio.post(url(workspace, "agent-restore", agent.pk, first.history_id), follow=True).text
    assert access() == (["peso", "firstName"], []) and "ya se eliminaron" in page


def test_a_moved_agent_keeps_the_fields_that_its_new_workspace_has(agent, other_workspace):
    property_definition_create(workspace=other_workspace, values={"codename": "dni", "label": "DNI"}, actor=SYSTEM)
    key = api_key_authenticate(make_key(other_workspace))

    move = agent_move(agent=agent, target=other_workspace, target_key=key, actor=SYSTEM)

    assert (access(move.agent), move.lost) == ((["dni", "firstName"], ["dni"]), [])


def test_the_api_sets_both_lists_and_lists_the_function(workspace):
    api = ApiClient(make_key(workspace))
    created = api.post("agents/", {"name": "Recepción"}).json()
    assert (created["readsContact"], created["writesContact"]) == ([], [])

    changed = api.patch(
        f"agents/{created['id']}/", {"readsContact": [" dni", "dni"], "writesContact": ["email"]}
    ).json()

    assert (changed["readsContact"], changed["writesContact"]) == (["dni"], ["email"])
    [listed] = api.get(f"agents/{created['id']}/tools/").json()["tools"]
    assert (listed["type"], listed["functionName"], listed["enabled"]) == ("NATIVE", "save_contact_data", True)


@pytest.mark.parametrize(
    ("field", "value", "code"),
    [
        ("writesContact", ["whatsappNumber"], "not_writable"),
        ("writesContact", ["instagramUsername"], "not_writable"),
        ("readsContact", ["documento\x00"], "not_found"),
        ("readsContact", "dni", "invalid"),
        ("readsContact", [["dni"]], "invalid"),
    ],
)
def test_the_api_refuses_a_wrong_list(workspace, field, value, code):
    response = ApiClient(make_key(workspace)).post("agents/", {"name": "Recepción", field: value})
    assert refusals(response) == {(field, code)}
