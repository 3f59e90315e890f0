"""An operation is what MCP calls a tool; here that word is taken."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from mcp import types

from studio.access.callers import Caller
from studio.errors import Json
from studio.serializers.base import Serializer
from studio.serializers.lists import CursorPagination, FilterSet
from studio.serializers.schemas import input_schema
from workspaces.scoping import in_workspace

Handler = Callable[[Caller, Json], Json]


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    arguments: type[Serializer]
    writes: bool
    handler: Handler

    def describe(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            description=self.description,
            input_schema=input_schema(self.arguments),
            annotations=types.ToolAnnotations(read_only_hint=not self.writes),
        )

    def run(self, caller: Caller, arguments: Json) -> Json:
        if self.writes:
            caller.require_write()
        with in_workspace(caller.workspace.pk):
            return self.handler(caller, self.arguments.read(arguments))


def operation(arguments: type[Serializer], *, writes: bool) -> Callable[[Handler], Operation]:
    """The function's name and docstring are what the model reads."""

    def decorate(handler: Handler) -> Operation:
        description = " ".join((inspect.getdoc(handler) or "").split())
        return Operation(handler.__name__, description, arguments, writes, handler)

    return decorate


def page(caller: Caller, query: Json, rows: QuerySet[Any], filters: type[FilterSet], shown: type[Serializer]) -> Json:
    """A page as the API gives it, except that `next` is a cursor."""
    paginator = CursorPagination(query)
    found = paginator.paginate_queryset(filters(query, rows, caller.workspace).qs, caller.request)
    results = shown(found, many=True, context={"can_write": caller.can_write}).data
    return {"results": results, "next": paginator.next_cursor}
