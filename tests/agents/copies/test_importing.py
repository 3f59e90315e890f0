"""Importing through the API: the checklist, and what the workspace already has."""

import pytest

from agents.copies.importing import agent_import
from agents.model_access import provider_key_set
from agents.models import Agent
from agents.moving import agent_move
from tests.agents.copies.shop import BOT
from tests.support.api_client import make_key, refusals
from tests.support.builders import make_agent, make_tool
from tests.support.services import *  # noqa: F403
from tests.tools.helpers import URL, at_once, call_now
from tools.actions.models import Delivery, PropertyAction
from tools.integrations.services import connection_create
from tools.models import Tool
from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_authenticate
from workspaces.scoping import in_workspace


def lacks(api, copy):
    missing = api.get(f"agents/{copy['id']}/checklist/").json()["missing"]
    return [(each["functionName"], each["kind"], each["name"]) for each in missing]


def tools_of(api, copy):
    tools = api.get(f"agents/{copy['id']}/tools/").json()["tools"]
    return {tool["functionName"]: tool for tool in tools}


def test_the_checklist_names_each_secret_and_follows_what_is_supplied(document, there, endpoint):
    answer = there.post("agents/import/", document)
    copy = answer.json()
    assert (answer.status_code, copy["notes"]) == (201, [])
    assert lacks(there, copy) == [
        ("avisar_equipo", "written_secret", "la parte secreta de la ruta de la URL"),
        ("avisar_equipo", "written_secret", "«api_key» en la URL"),
        ("avisar_equipo", "written_secret", "«password» en la plantilla"),
        ("consultar_pedido", "header", "Authorization"),
        ("consultar_pedido", "credential", "Tienda"),
        ("consultar_pedido", "signing_secret", ""),
        ("ver_stock", "credential", "Tienda"),
        (None, "header", "X-Key"),
        (None, "written_secret", "«token» en la URL"),
        (None, "signing_secret", ""),
        (None, "action_off", ""),
    ]
    tools, action = tools_of(there, copy), f"property-actions/{copy['missing'][-1]['actionId']}/"
    assert [name for name, tool in tools.items() if tool["enabled"]] == ["reservar"]

    def patch(name, **settings):
        return there.patch(f"tools/{tools[name]['id']}/", {"settings": settings}).json()["enabled"]

    credential = {"name": "Mía", "kind": "bearer", "hosts": [endpoint.host_port], "secret": "mi-credencial"}
    credential = there.post("credentials/", credential | {"kind": "header", "keyName": "X-Tienda"}).json()["id"]
    assert not patch("consultar_pedido", credentialId=credential)
    assert patch("consultar_pedido", headers={"Authorization": "Bearer mio", "Accept": "********"})
    assert there.patch(f"tools/{tools['ver_stock']['id']}/", {"enabled": False}).status_code == 200
    assert not patch("ver_stock", credentialId=credential)
    assert not patch("avisar_equipo", endpointUrl=endpoint.url(f"/bot{BOT}/enviar?api_key=mi-clave"))
    assert patch("avisar_equipo", bodyTemplate={"texto": "{{arg.numero}}"})
    there.post(f"tools/{tools['consultar_pedido']['id']}/signing-secret/")
    there.patch(action, {"url": endpoint.url("/avisos?token=mi-token"), "headers": {"X-Key": "mi-crm"}})
    there.post(action + "signing-secret/")
    assert lacks(there, copy) == [(None, "action_off", "")]
    there.patch(action, {"enabled": True})
    there.patch(action, {"enabled": False})
    assert lacks(there, copy) == []


def test_nothing_is_sent_with_a_mask_in_place_of_a_secret(document, there, other_workspace, endpoint):
    copy = there.post("agents/import/", document).json()
    tools, action = tools_of(there, copy), f"property-actions/{copy['missing'][-1]['actionId']}/"

    assert refusals(there.patch(action, {"enabled": True})) == {("enabled", "missing_secret")}
    assert refusals(there.patch(action, {"enabled": True, "headers": {}})) == {("enabled", "missing_secret")}
    assert there.post("contacts/", {"properties": {"puntos": 10}}).status_code == 201
    for tool in tools.values():
        there.patch(f"tools/{tool['id']}/", {"enabled": True})
    with in_workspace(other_workspace.pk):
        assert not Delivery.objects.exists()
        for tool in Tool.objects.all():
            call_now(tool, {"numero": "1"})

    assert sorted(request.path for request in endpoint.requests) == ["/pedidos", "/reservas", "/stock"]
    assert "***" not in str([(request.target, dict(request.headers), request.body) for request in endpoint.requests])


def test_it_asks_for_the_model_key_and_the_integration_until_they_are_there(
    workspace, other_workspace, here, there, store
):
    def supply(to):
        provider_key_set(workspace=to, provider="openai", key="sk-propia", actor=SYSTEM)
        connection_create(workspace=to, values=store.connection_values(), actor=SYSTEM)

    agent = make_agent(workspace)
    assert there.post("agents/import/", here.get(f"agents/{agent.pk}/export/").json()).json()["missing"] == []
    supply(workspace)
    here.patch(f"agents/{agent.pk}/", {"fallbackModel": "openai:gpt-5"})

    copy = here.post(f"agents/{agent.pk}/duplicate/", {"targetKey": there.key}).json()

    assert copy["workspaceId"] == str(other_workspace.pk)
    assert lacks(there, copy) == [
        (None, "model", ""),
        (None, "model", "openai:gpt-5"),
        (None, "integration", "tiendanube"),
    ]
    supply(other_workspace)
    assert lacks(there, copy) == []


def test_a_different_tool_with_the_same_name_is_kept_and_the_copys_is_numbered(document, there, other_workspace):
    ours = [make_tool(other_workspace, URL, function_name=name) for name in ("ver_stock", "ver_stock_2", "reservar")]
    document["tools"][1]["description"] = "Úsala después de ver_stock."

    copy = there.post("agents/import/", document).json()

    tools = tools_of(there, copy)
    assert list(tools) == ["avisar_equipo", "consultar_pedido", "reservar_2", "ver_stock_3"]
    prompt = "Usa consultar_pedido, ver_stock_3 y avisar_equipo. Para reservar, llama a `reservar_2`."
    assert there.get(f"agents/{copy['id']}/").json()["prompt"] == prompt
    assert tools["consultar_pedido"]["description"] == "Úsala después de ver_stock_3."
    assert "ver_stock_3" in copy["notes"][1]
    assert [there.get(f"tools/{tool.pk}/").json()["settings"] for tool in ours] == [tool.settings for tool in ours]
    assert tools_of(there, there.post("agents/import/", document).json()) == tools


def test_importing_twice_adds_only_an_agent_and_no_action_fires_twice(document, there, endpoint):
    first = there.post("agents/import/", document).json()
    [action] = there.ids("property-actions/")
    there.patch(f"property-actions/{action}/", {"url": endpoint.url("/propio"), "headers": {}, "enabled": True})

    second = there.post("agents/import/", document).json()

    assert sorted(agent["name"] for agent in there.get("agents/").json()["results"]) == ["Ventas", "Ventas (copia)"]
    assert [len(there.ids(rows)) for rows in ("tools/", "property-actions/", "property-definitions/")] == [4, 1, 2]
    assert lacks(there, second) == lacks(there, first)
    assert "no avise dos veces" in second["notes"][-1]


def test_importing_where_it_came_from_uses_the_tools_with_their_secrets(document, here, shop):
    copy = here.post("agents/import/", document).json()

    assert copy["missing"] == []
    assert tools_of(here, copy) == tools_of(here, {"id": shop.pk})
    assert PropertyAction.objects.count() == 1


def test_two_actions_that_differ_only_in_a_secret_are_both_copied(document, there):
    document["actions"] *= 2
    for _time in range(2):
        there.post("agents/import/", document)

    assert len(there.ids("property-actions/")) == 2


def test_a_property_of_another_type_stays_and_an_action_that_cannot_use_it_is_left_out(document, there):
    there.post("property-definitions/", {"codename": "puntos", "label": "Vence", "type": "date"})

    notes = there.post("agents/import/", document).json()["notes"]

    definitions = there.get("property-definitions/").json()["results"]
    assert {each["codename"]: each["type"] for each in definitions} == {"puntos": "date", "dni": "text"}
    assert there.ids("property-actions/") == []
    assert "«Fecha»" in notes[0]
    assert "No se copió la acción «Avisar al CRM»" in notes[1]


def test_a_duplicate_here_shares_the_tools_and_lacks_nothing(shop, here):
    copies = [here.post(f"agents/{shop.pk}/duplicate/").json() for _time in range(2)]

    assert [Agent.objects.get(pk=copy["id"]).name for copy in copies] == ["Ventas (copia)", "Ventas (copia 2)"]
    assert (copies[0]["missing"], tools_of(here, copies[0])) == ([], tools_of(here, {"id": shop.pk}))
    assert (Tool.objects.count(), PropertyAction.objects.count()) == (4, 1)


def test_duplicating_elsewhere_needs_a_key_that_can_write_there(shop, here, there, other_workspace):
    for key, code in ((make_key(other_workspace, can_write=False), "not_admin"), ("otra", "not_found")):
        assert refusals(here.post(f"agents/{shop.pk}/duplicate/", {"targetKey": key})) == {("targetKey", code)}
    assert there.ids("agents/") == []


def test_moving_a_copy_closes_its_checklist(document, workspace, other_workspace, here):
    copy = agent_import(workspace=other_workspace, document=document, actor=SYSTEM)

    moved = agent_move(agent=copy, target=workspace, target_key=api_key_authenticate(here.key), actor=SYSTEM)

    assert (bool(copy.checklist), moved.agent.checklist) == (True, {})


@pytest.mark.needs_postgresql
def test_two_imports_at_once_share_what_they_make(transactional_db, document, other_workspace, there):
    at_once(3, lambda: agent_import(workspace=other_workspace, document=document, actor=SYSTEM))

    assert [len(there.ids(rows)) for rows in ("agents/", "tools/", "property-actions/")] == [3, 4, 1]
