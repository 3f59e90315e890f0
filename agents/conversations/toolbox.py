"""The functions that an agent has loaded."""

from agents.links import linked_tools
from agents.models import Agent
from agents.providers import FunctionSpec
from tools.calls.calling import Function
from tools.calls.custom import CustomFunction


def load_functions(agent: Agent) -> dict[str, Function]:
    """By function name: the tools that are linked to the agent and enabled."""
    tools = linked_tools(agent).filter(enabled=True)
    return {tool.function_name: CustomFunction(tool) for tool in tools}


def spec_of(function: Function) -> FunctionSpec:
    return FunctionSpec(function.function_name, function.description, function.schema())
