from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError

from studio.access.callers import Caller
from studio.errors import Refusal, not_found
from studio.mcp.operations import operation
from studio.shapes.connections import native_tool_id
from studio.shapes.inputs import Parsed, clean_id
from studio.shapes.schema import Json, identifier
from studio.shapes.tool_settings import SETTINGS_CHANGES
from studio.shapes.tools import TOOL, TOOL_FIELDS, TOOLS, tools_with_links
from tools.integrations.natives import PROVIDER_OF_FUNCTION
from tools.models import Tool
from tools.services import tool_update

_NO_SUCH_TOOL = (
    "This workspace has no tool with that id, and MCP cannot create one. Tools are created in Studio: an agent → "
    "Herramientas → Herramientas Personalizadas → Agregar Herramienta. list_tools shows the existing ones."
)


def _tool_id(value: Any) -> UUID:
    """A model that wants a new tool makes up an id, which is seldom a UUID."""
    try:
        return clean_id(value)
    except ValidationError:
        raise not_found(_NO_SUCH_TOOL) from None


_TOOL_ID = Parsed(identifier("A custom tool's id, from list_agent_tools or list_tools."), _tool_id)


def _take_tool(caller: Caller, values: Json) -> Tool:
    tool_id = values.pop("tool_id")
    if tool := Tool.objects.filter(pk=tool_id).first():
        return tool
    for name, provider in PROVIDER_OF_FUNCTION.items():
        if tool_id == native_tool_id(caller.workspace.pk, name):
            message = (
                f"{name} is a native tool of the {provider} integration, so it has no settings and no switch of its "
                "own. Every agent has it while the integration is on, which an admin decides in Studio → Integraciones."
            )
            raise Refusal(400, "native_tool", message)
    raise not_found(_NO_SUCH_TOOL)


@operation(TOOLS.input.properties, writes=False)
def list_tools(caller: Caller, values: Json) -> Json:
    """List the workspace's custom HTTP tools, including those linked to no agent."""
    return TOOLS.page(tools_with_links(), values, caller.workspace)


@operation({"toolId": _TOOL_ID}, ["toolId"], writes=False)
def get_tool(caller: Caller, values: Json) -> Json:
    """Read one custom tool: its settings, the agents that it is linked to, and in `droppedSettings` whatever a save
    in Studio dropped. Header values are masked."""
    return TOOL.of(_take_tool(caller, values))


@operation({"toolId": _TOOL_ID, **TOOL_FIELDS, "settings": SETTINGS_CHANGES}, ["toolId"], writes=True)
def update_tool(caller: Caller, values: Json) -> Json:
    """Edit, enable or disable an existing custom tool, and return it as saved. It cannot create or delete one: tools
    are created in Studio. Send only what changes. It takes effect at once, for every agent linked to the tool.
    `settings.timeoutMs` and `settings.metadataInBody` have no field in Studio and every save of the tool's form there
    drops both, so set them again after such a save. If any value is refused, nothing changes."""
    tool = _take_tool(caller, values)
    return TOOL.of(tool_update(tool=tool, changes=values, actor=caller.actor))
