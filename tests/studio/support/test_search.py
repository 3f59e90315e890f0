import pytest

from tests.studio.support.pages import url
from tests.support.builders import make_agent, make_contact
from workspaces.services import workspace_update

pytestmark = pytest.mark.both_databases


def found(client, model, **query):
    return list(client.get(url(model), query).context["cl"].result_list)


@pytest.mark.parametrize(
    ("typed", "matches"),
    [("optica munoz", True), (" ÓPTICA MUÑOZ ", True), ("(sur) [1]", True), ("optica.munoz", False), ("\\", False)],
)
def test_a_name_is_found_without_its_accents(support, workspace, other_workspace, actor, typed, matches):
    workspace_update(workspace=workspace, changes={"name": "Óptica Muñoz (Sur) [1]"}, actor=actor)
    agent = make_agent(workspace)

    assert found(support, type(workspace), q=typed) == [workspace] * matches
    assert found(support, type(agent), workspace=typed) == [agent] * matches


@pytest.mark.parametrize("typed", ["+54 9 11 5555-0100", "(11) 5555-0100", "MUNOZ"])
def test_a_contact_is_found_as_in_studio(support, workspace, typed):
    contact = make_contact(workspace, last_name="Muñoz", whatsapp_number="+5491155550100")
    make_contact(workspace, last_name="Paz", whatsapp_number="+5491155550199")

    assert found(support, type(contact), q=typed) == [contact]
