from agents.links import linked_tools, tool_link, tool_set_agents
from agents.services import agent_delete, agent_update
from tests.support.builders import make_agent, make_tool, start_chat
from tests.tools.helpers import URL, codes
from tools.models import Tool
from workspaces.actors import SYSTEM


def test_an_agent_is_saved_as_the_clean_form(workspace):
    agent = make_agent(workspace, name=" Ventas ", prompt="a\r\nb\r\n", model=" Compatible : llama3.1:8b ")
    assert (agent.name, agent.prompt, agent.model) == ("Ventas", "a\nb", "compatible:llama3.1:8b")


def test_a_bad_agent_is_refused_field_by_field(workspace):
    assert codes(make_agent, workspace, name="", prompt="x" * 50_001, model="gpt", workspace_id=1) == {
        "name": "blank",
        "prompt": "max_length",
        "model": "invalid",
        "workspace_id": "unknown",
    }
    assert codes(make_agent, workspace, model="openai:") == {"model": "required"}


def test_a_stale_write_is_refused_and_an_empty_one_leaves_no_history(workspace):
    agent = make_agent(workspace)
    for _ in range(2):
        agent = agent_update(agent=agent, changes={"name": "Otra"}, actor=SYSTEM)
    assert (agent.version, agent.history.count()) == (2, 2)
    assert codes(agent_update, agent=agent, changes={}, actor=SYSTEM, expected_version=1) == {"__all__": "stale"}


def test_deleting_an_agent_keeps_its_tools_and_conversations(workspace):
    agent = make_agent(workspace)
    make_tool(workspace, URL, agent=agent)
    conversation = start_chat(agent)
    agent_delete(agent=agent, actor=SYSTEM)
    conversation.refresh_from_db()
    assert (Tool.objects.count(), conversation.agent, conversation.agent_name) == (1, None, "Ventas")


def test_a_link_never_crosses_workspaces(workspace, other_workspace):
    stranger = make_agent(other_workspace)
    assert codes(make_tool, workspace, URL, agent=stranger) == {"agent_ids": "not_found"}
    assert not Tool.objects.exists()
    assert codes(tool_link, agent=stranger, tool=make_tool(workspace, URL), actor=SYSTEM) == {"agent_ids": "not_found"}


def test_setting_a_tools_agents_replaces_them(workspace):
    first, second = make_agent(workspace), make_agent(workspace)
    tool = make_tool(workspace, URL, agent=first)
    tool_set_agents(tool=tool, agent_ids=[second.pk, second.pk], actor=SYSTEM)
    assert (list(linked_tools(first)), list(linked_tools(second))) == ([], [tool])


def test_an_agent_has_a_limit_of_tools(workspace, monkeypatch):
    monkeypatch.setattr("agents.links.MAX_LOADED_TOOLS", 1)
    agent = make_agent(workspace)
    tool_link(agent=agent, tool=make_tool(workspace, URL, agent=agent), actor=SYSTEM)
    assert codes(make_tool, workspace, URL, agent=agent, function_name="otra") == {"agent_ids": "too_many"}
