from agents.limits import MAX_PROMPT_CHARS
from agents.links import linked_tools
from agents.models import Agent
from studio.shapes.connections import NATIVE_TOOL
from studio.shapes.inputs import as_text
from studio.shapes.listing import Listing, by_id, where
from studio.shapes.schema import ID, TIMES, Json, Shape, array, record, text
from studio.shapes.tool_settings import DROPPED_SETTINGS, SETTINGS
from studio.shapes.tools import TOOL_FIELDS, TOOL_TYPE
from tools.integrations.natives import native_functions

AGENT_FIELDS = {
    "name": text("The name that people see.", minLength=1, maxLength=100),
    "prompt": text("The agent's instructions.", maxLength=MAX_PROMPT_CHARS),
    "model": text("`provider:model`, or `simulator`. Empty means the installation's default.", maxLength=200),
}
AGENT = Shape("Agent", {**ID, **AGENT_FIELDS, **TIMES})
AGENTS = Listing(
    AGENT,
    {
        "q": where("name__icontains", as_text(text("Part of the name."))),
        "toolId": by_id("links__tool", "Linked to this tool."),
    },
)

_AGENT_TOOL = Shape(
    "AgentTool",
    {**ID, "type": TOOL_TYPE, **TOOL_FIELDS, "settings": SETTINGS, "droppedSettings": DROPPED_SETTINGS},
    type=lambda tool: tool.TYPE,
)
_TOOLS = array("Custom tools by function name, then native ones.", {"oneOf": [_AGENT_TOOL.schema, NATIVE_TOOL.schema]})
AGENT_TOOLS_SCHEMA = record({"tools": _TOOLS}, ["tools"], title="AgentTools")


def agent_tools(agent: Agent) -> Json:
    """Every tool that the agent has, disabled ones too."""
    return {"tools": [*map(_AGENT_TOOL.of, linked_tools(agent)), *map(NATIVE_TOOL.of, native_functions())]}
