"""An operation is what MCP calls a tool; here that word is taken."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from mcp import types

from studio.access.callers import Caller
from studio.shapes.inputs import Input
from studio.shapes.schema import Json
from workspaces.scoping import in_workspace

Handler = Callable[[Caller, Json], Json]


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    arguments: Input
    writes: bool
    handler: Handler

    def describe(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            description=self.description,
            input_schema=self.arguments.schema,
            annotations=types.ToolAnnotations(read_only_hint=not self.writes),
        )

    def run(self, caller: Caller, arguments: Json) -> Json:
        if self.writes:
            caller.require_write()
        with in_workspace(caller.workspace.pk):
            return self.handler(caller, self.arguments.read(arguments))


def operation(
    arguments: Mapping[str, Json], required: Iterable[str] = (), *, writes: bool
) -> Callable[[Handler], Operation]:
    """The function's name and docstring are what the model reads."""

    def decorate(handler: Handler) -> Operation:
        description = " ".join((inspect.getdoc(handler) or "").split())
        return Operation(handler.__name__, description, Input(arguments, required), writes, handler)

    return decorate
