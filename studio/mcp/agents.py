from agents.models import Agent
from studio.access.callers import Caller
from studio.errors import Json, not_found
from studio.mcp.operations import operation, page
from studio.serializers import strict
from studio.serializers.agents import AgentFilters, AgentSerializer, AgentToolsSerializer, DiagnosticsSerializer
from studio.serializers.base import Serializer
from studio.serializers.lists import list_query


class AgentArguments(Serializer):
    agent_id = strict.UUIDField(help_text="An agent's id, from list_agents.")


def agent_of(values: Json) -> Agent:
    if agent := Agent.objects.filter(pk=values["agent_id"]).first():
        return agent
    raise not_found("This workspace has no agent with that id. list_agents shows the ones it has.")


@operation(list_query(AgentFilters), writes=False)
def list_agents(caller: Caller, values: Json) -> Json:
    """List the workspace's chat agents with their ids, prompts and models. Start here to find an agentId."""
    return page(caller, values, Agent.objects.all(), AgentFilters, AgentSerializer)


@operation(AgentArguments, writes=False)
def list_agent_tools(caller: Caller, values: Json) -> Json:
    """List the tools that an agent has, each with `enabled`, its `functionName` and its settings. The agent can call
    only those with `enabled: true`, under exactly that function name. A custom tool missing here is not linked to the
    agent, which is done in Studio. Tools of type NATIVE come from the workspace's integrations. To prove that a tool
    works, follow with send_test_message."""
    return AgentToolsSerializer(agent_of(values)).data


@operation(AgentArguments, writes=False)
def diagnose_agent(caller: Caller, values: Json) -> Json:
    """Find why an agent would not call a tool, or invents its result: the prompt names a function that is misspelt,
    not linked, disabled or not connected; a tool is never mentioned, keeps failing or lost a setting; there is no
    usable model. Each problem has a `code`, a Spanish `message` and sometimes a `suggestion`. Sends nothing."""
    return DiagnosticsSerializer(agent_of(values)).data
