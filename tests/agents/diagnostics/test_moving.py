import pytest
from django.core.exceptions import ValidationError

from agents.conversations.models import Conversation
from agents.conversations.services import message_post
from agents.diagnostics import apply_fix, diagnose
from agents.models import Agent
from agents.moving import agent_move
from tests.support.builders import make_agent, make_contact, make_tool, send_message, start_chat
from tests.support.model_server import call
from tests.support.pages import url
from tools.models import Tool, ToolCall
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


def test_only_an_admin_of_both_workspaces_may_move(owner, other_workspace, agent, actor):
    Membership.objects.create(workspace=other_workspace, user=owner, role="viewer")
    read_only, _token = api_key_create(workspace=other_workspace, name="lectura", can_write=False, actor=actor)

    for right in ({"actor": Actor(Door.STUDIO, owner)}, {"actor": actor}, {"actor": actor, "target_key": read_only}):
        with pytest.raises(ValidationError, match="administrar los dos"):
            agent_move(agent=agent, target=other_workspace, **right)
    assert Agent.objects.get() == agent
