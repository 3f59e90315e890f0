"""The catalogue of what an agent can call. A new kind of function is added to `_KINDS`, and every door then has it."""

from collections.abc import Callable, Iterable, Mapping

from agents.contact_data import SaveFunction, save_functions
from agents.links import linked_tools
from agents.models import Agent
from agents.providers import FunctionSpec
from agents.transfer import TransferFunction
from tools.calls.call import Function
from tools.calls.custom_http import CustomFunction
from tools.integrations.function import NativeFunction
from tools.integrations.natives import native_functions
from tools.mcp.function import function_of

_KINDS: Mapping[type, Callable[[Agent], Iterable[Function]]] = {
    CustomFunction: lambda agent: map(function_of, linked_tools(agent)),
    NativeFunction: lambda agent: native_functions(),
    TransferFunction: lambda agent: [TransferFunction()] if agent.handoff else [],
    SaveFunction: save_functions,
}
_ASKS_FIRST = "The system asks the customer to confirm this call before it is sent, so do not ask them yourself."


def kind_of(function: Function) -> type:
    """An MCP tool is of the same kind as an HTTP one."""
    return next(kind for kind in _KINDS if isinstance(function, kind))


def agent_functions(agent: Agent, kinds: Iterable[type] = _KINDS) -> list[Function]:
    """Enabled or not, kind by kind."""
    return [function for kind in kinds for function in _KINDS[kind](agent)]


def load_functions(agent: Agent, kinds: Iterable[type] = _KINDS) -> dict[str, Function]:
    """Those that the model may call now, by function name."""
    loaded: dict[str, Function] = {}
    for function in agent_functions(agent, kinds):
        # A stored tool keeps a name that a later kind also has.
        if function.enabled:
            loaded.setdefault(function.function_name, function)
    return loaded


def spec_of(function: Function) -> FunctionSpec:
    description = f"{function.description}\n\n{_ASKS_FIRST}" if function.asks_first else function.description
    return FunctionSpec(function.function_name, description, function.schema())
