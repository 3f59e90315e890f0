"""The functions that an agent has loaded."""

from agents.models import Agent
from agents.providers import FunctionSpec
from tools.calls.calling import Function
from tools.calls.custom import CustomFunction
from tools.integrations.natives import native_functions
from tools.models import Tool
from workspaces.prepared import Prepared

_ENABLED = Prepared(lambda: Tool.objects.filter(enabled=True).order_by("function_name"))


def load_functions(agent: Agent) -> dict[str, Function]:
    """By function name: the tools that are linked to the agent and enabled, and the workspace's native ones."""
    tools = _ENABLED.filter(workspace=agent.workspace_id, links__agent=agent.pk)
    functions: list[Function] = [*map(CustomFunction, tools), *native_functions()]
    return {function.function_name: function for function in functions}


def spec_of(function: Function) -> FunctionSpec:
    return FunctionSpec(function.function_name, function.description, function.schema())
