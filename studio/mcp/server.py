"""The MCP server. It is the SDK's low-level one, since the other drops misspelt arguments and coerces values."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from studio.errors import Json, Refusal, refusal_of
from studio.mcp import agents, checks, connections, tools
from studio.mcp.operations import Operation
from studio.serializers.schemas import input_schema
from tools.rules.basics import shorten
from workspaces.background.database import release_connection

Result = TypeVar("Result")

# Every `@operation` of these modules is served.
_TOPICS = [agents, checks, tools, connections]
OPERATIONS = {item.name: item for topic in _TOPICS for item in vars(topic).values() if isinstance(item, Operation)}

_INSTRUCTIONS = (
    "Puente Studio lets chat agents call a business's own HTTP endpoints as tools. This server inspects, edits and "
    "tests the tools of one workspace. People create and delete tools in Studio, never through MCP. To check a tool: "
    "list_agents, then list_agent_tools to see it enabled under the right function name, then send_test_message to "
    "see it called; if it is not, diagnose_agent says why. GoHighLevel booking and Tienda Nube search need no custom "
    "tool: see get_connection_status. To get a list's next page, pass its `next` as `cursor`. Errors have stable "
    "codes; their field messages are in Spanish. To improve a prompt, try it with run_tests, which saves nothing."
)


async def in_thread(work: Callable[..., Result], *args: Any) -> Result:
    """Run code that uses the database. Django's request signals, which would free the connection, do not fire here."""

    def run() -> Result:
        try:
            return work(*args)
        finally:
            release_connection()

    # A limiter of its own: on the shared one, forty waiting chats would hold up every other call.
    return await anyio.to_thread.run_sync(run, limiter=anyio.CapacityLimiter(1))


async def _list(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[operation.describe() for operation in OPERATIONS.values()])


async def _call(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        caller = context.request.scope["caller"]  # type: ignore[union-attr]
        return _result(await in_thread(_operation(params.name).run, caller, params.arguments or {}))
    except Exception as error:
        return _result(refusal_of(error).body, is_error=True)


def _operation(name: str) -> Operation:
    if name not in OPERATIONS:
        message = f"There is no {shorten(name)}. Tools are created and deleted in Studio. Use: {', '.join(OPERATIONS)}."
        raise Refusal(404, "unknown_operation", message)
    return OPERATIONS[name]


def _result(value: Json, *, is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(type="text", text=json.dumps(value, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=value, is_error=is_error)


server = Server(
    "puente-studio",
    title="Puente Studio",
    version="1",
    instructions=_INSTRUCTIONS,
    on_list_tools=_list,
    on_call_tool=_call,
    get_tool_input_schema=lambda name: input_schema(OPERATIONS[name].arguments) if name in OPERATIONS else None,
)
