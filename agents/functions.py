"""The functions that an agent has loaded."""

from collections.abc import Collection

from agents.models import Agent
from agents.providers import FunctionSpec
from tools.calls.call import Function
from tools.calls.custom_http import CustomFunction
from tools.integrations.natives import native_functions
from tools.models import Tool
from workspaces.prepared import Prepared

_ENABLED = Prepared(lambda: Tool.objects.filter(enabled=True).order_by("function_name"))


def load_functions(agent: Agent) -> dict[str, Function]:
    """By function name: the tools that are linked to the agent and enabled, and the workspace's native ones."""
    return _custom(agent) | {function.function_name: function for function in native_functions()}


def reload_functions(agent: Agent, called: Collection[Function]) -> dict[str, Function]:
    """Those of `called` that are still loaded, as they are now."""
    current = _custom(agent) if all(function.tool_id for function in called) else load_functions(agent)
    return {function.function_name: now for function in called if (now := current.get(function.function_name))}


def spec_of(function: Function) -> FunctionSpec:
    return FunctionSpec(function.function_name, function.description, function.schema())


def _custom(agent: Agent) -> dict[str, Function]:
    tools = _ENABLED.filter(workspace=agent.workspace_id, links__agent=agent.pk)
    return {tool.function_name: CustomFunction(tool) for tool in tools}
