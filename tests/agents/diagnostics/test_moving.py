import pytest
from django.core.exceptions import ValidationError

from agents.conversations.models import Conversation
from agents.conversations.services import message_post
from agents.diagnostics import apply_fix, diagnose
from agents.models import Agent
from agents.moving import agent_move
from tests.support.builders import make_agent, make_contact, make_tool, send_message, start_chat
from tests.support.model_server import call
from tests.support.pages import form_data, resubmit, url
from tests.tools.helpers import call_now, make_credential
from tools.models import Tool, ToolCall
from tools.services import tool_update
from workspaces.actors import Actor, Door
from workspaces.api_keys import api_key_create
from workspaces.models import Membership
from workspaces.scoping import in_workspace

URL = "https://api.example.com/pedidos"


@pytest.fixture
def agent(workspace):
    return make_agent(workspace, prompt="Usa consultar_pedido.")


@pytest.fixture
def mover(owner, other_workspace):
    Membership.objects.create(workspace=other_workspace, user=owner)
    return Actor(Door.STUDIO, owner)


def test_a_moved_agent_runs_without_its_tools(workspace, other_workspace, agent, mover, worker, endpoint, model_server):
    make_tool(workspace, endpoint.url(), agent=agent)
    moved = agent_move(agent=agent, target=other_workspace, actor=mover).agent
    model_server.script(call("consultar_pedido", {}))

    with in_workspace(other_workspace.pk):
        assert send_message(start_chat(moved)).status == "done"
        assert ToolCall.objects.get().outcome == "unknown_function"
        problems = diagnose(moved)
        assert [problem.code for problem in problems] == ["unknown_function", "left_behind"]
        assert apply_fix(agent=moved, key=problems[1].key, actor=mover)
        assert Agent.objects.get().left_behind == []
    assert endpoint.requests == []
    assert model_server.requests[0].function_names == []


def test_conversations_and_contacts_stay_behind(workspace, other_workspace, agent, mover):
    conversation = start_chat(agent, make_contact(workspace))
    agent_move(agent=agent, target=other_workspace, actor=mover)

    assert (Conversation.objects.get().agent, Conversation.objects.get().agent_name) == (None, "Ventas")
    with pytest.raises(ValidationError, match="ya no está aquí"):
        message_post(conversation=conversation, text="Hola", actor=mover)


def test_studio_lists_the_losses_and_recreates_without_secrets(studio, workspace, other_workspace, agent, mover):
    make_tool(workspace, URL, agent=agent, headers={"X-Clave": "secreta-123"}, timeoutMs=900)
    make_tool(workspace, URL, agent=agent, function_name="ocupado")
    make_tool(other_workspace, URL, function_name="ocupado")
    address = url(workspace, "agent-move", agent.pk)
    assert "<code>consultar_pedido</code>" in studio.get(address).text

    after = studio.post(address, {"target": other_workspace.pk, "recreate_tools": "on"}, follow=True)

    assert "No se copió ocupado" in after.text
    assert "Su copia está desactivada" in after.text
    assert Tool.objects.count() == 2
    with in_workspace(other_workspace.pk):
        copy = Tool.objects.get(links__agent=agent)
    assert (copy.enabled, copy.header_values, copy.settings["headers"], copy.timeout_ms) == (False, None, {}, 900)
    assert len(studio.get(url(other_workspace, "agent-history", agent.pk)).context["entries"]) == 1


def copy_of(agent, target, mover):
    agent = agent_move(agent=agent, target=target, recreate_tools=True, actor=mover).agent
    with in_workspace(target.pk):
        return agent, Tool.objects.get()


def test_a_copy_holds_no_secret_and_studio_asks_for_each_before_switching_it_on(
    studio, workspace, other_workspace, agent, mover, model_server
):
    headers = {"Authorization": "Bearer secreta-123", "Content-Type": "application/json"}
    bound = [{"name": "token", "value": "abc777xyz"}, {"name": "sede", "value": "centro"}]
    make_tool(workspace, URL + "?v=2&api_key=sk_live_99", agent=agent, headers=headers, boundParameters=bound)
    agent, copy = copy_of(agent, other_workspace, mover)
    switch, form = (url(other_workspace, name, copy.pk) for name in ("tool-switch", "tool-edit"))

    with in_workspace(other_workspace.pk):
        assert copy.settings["endpointUrl"] == URL + "?v=2&api_key=********"
        assert [row["value"] for row in copy.settings["boundParameters"]] == ["********", "centro"]
        assert copy.header_values.reveal() == {"Content-Type": "application/json"}
        assert call_now(copy).outcome == "credential_error"
        disabled, left_behind = diagnose(agent)
        assert "el header Authorization, «api_key» en la URL, «token» en los parámetros fijos" in left_behind.message
        assert not apply_fix(agent=agent, key=disabled.key, actor=mover)
        assert "Antes de activarla" in studio.post(switch, {"enabled": "true"}, follow=True).text
        assert form_data(studio.get(form))["headers-1-name"] == "Authorization"
        assert len(resubmit(studio, form).context["form"].refusals) == 3

        resubmit(studio, form, endpointUrl=URL, **{"headers-1-value": "Bearer nueva", "bound-0-value": "nuevo"})
        assert apply_fix(agent=agent, key=disabled.key, actor=mover)
        assert Tool.objects.get().enabled


def test_a_copy_asks_for_its_credential_and_the_api_may_still_switch_it_on(
    studio, workspace, other_workspace, agent, mover, actor, endpoint, model_server
):
    credential = make_credential(workspace, endpoint, "bearer", secret="secreta-123")
    make_tool(workspace, endpoint.url(), agent=agent, credentialId=str(credential.pk))
    agent, copy = copy_of(agent, other_workspace, mover)
    form = url(other_workspace, "tool-edit", copy.pk)

    with in_workspace(other_workspace.pk):
        tool_update(tool=copy, changes={"enabled": True}, actor=actor)
        assert [problem.message for problem in diagnose(agent)] == [
            "A consultar_pedido le falta una credencial como «ERP»."
        ]
        assert "Elige una credencial" in resubmit(studio, form).text
        assert resubmit(studio, form, needs_no_credential="on").status_code == 302
        assert diagnose(agent) == []


def test_only_an_admin_of_both_workspaces_may_move(owner, other_workspace, agent, actor):
    Membership.objects.create(workspace=other_workspace, user=owner, role="viewer")
    read_only, _token = api_key_create(workspace=other_workspace, name="lectura", can_write=False, actor=actor)

    for right in ({"actor": Actor(Door.STUDIO, owner)}, {"actor": actor}, {"actor": actor, "target_key": read_only}):
        with pytest.raises(ValidationError, match="administrar los dos"):
            agent_move(agent=agent, target=other_workspace, **right)
    assert Agent.objects.get() == agent
