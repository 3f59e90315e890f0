"""The functions that an agent has loaded."""

from agents.links import linked_tools
from agents.models import Agent
from agents.providers import FunctionSpec
from tools.calls.calling import Function
from tools.calls.custom import CustomFunction
from tools.integrations.natives import native_functions


def load_functions(agent: Agent) -> dict[str, Function]:
    """By function name: the tools that are linked to the agent and enabled, and the workspace's native ones."""
    tools = linked_tools(agent).filter(enabled=True)
    functions: list[Function] = [*map(CustomFunction, tools), *native_functions()]
    return {function.function_name: function for function in functions}


def spec_of(function: Function) -> FunctionSpec:
    return FunctionSpec(function.function_name, function.description, function.schema())
