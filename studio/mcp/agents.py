from agents.models import Agent
from studio.access.callers import Caller
from studio.errors import not_found
from studio.mcp.operations import operation
from studio.shapes.agents import AGENTS, agent_tools
from studio.shapes.diagnostics import diagnostics
from studio.shapes.inputs import as_id
from studio.shapes.schema import Json, identifier

AGENT_ID = as_id(identifier("An agent's id, from list_agents."))


def agent_of(values: Json) -> Agent:
    if agent := Agent.objects.filter(pk=values["agent_id"]).first():
        return agent
    raise not_found("This workspace has no agent with that id. list_agents shows the ones it has.")


@operation(AGENTS.input.properties, writes=False)
def list_agents(caller: Caller, values: Json) -> Json:
    """List the workspace's chat agents with their ids, prompts and models. Start here to find an agentId."""
    return AGENTS.page(Agent.objects.all(), values, caller.workspace)


@operation({"agentId": AGENT_ID}, ["agentId"], writes=False)
def list_agent_tools(caller: Caller, values: Json) -> Json:
    """List the tools that an agent has, each with `enabled`, its `functionName` and its settings. The agent can call
    only those with `enabled: true`, under exactly that function name. A custom tool missing here is not linked to the
    agent, which is done in Studio. Tools of type NATIVE come from the workspace's integrations. To prove that a tool
    works, follow with send_test_message."""
    return agent_tools(agent_of(values))


@operation({"agentId": AGENT_ID}, ["agentId"], writes=False)
def diagnose_agent(caller: Caller, values: Json) -> Json:
    """Find why an agent would not call a tool, or invents its result: the prompt names a function that is misspelt,
    not linked, disabled or not connected; a tool is never mentioned, keeps failing or lost a setting; there is no
    usable model. Each problem has a `code`, a Spanish `message` and sometimes a `suggestion`. Sends nothing."""
    return diagnostics(agent_of(values))
