from django.db.models import Q, QuerySet

from studio.shapes.inputs import as_boolean, as_text
from studio.shapes.listing import Filter, Listing, by_id, where
from studio.shapes.schema import ID, TIMES, Shape, array, boolean, choice, text
from studio.shapes.tool_settings import DROPPED_SETTINGS, SETTINGS
from tools.limits import MAX_DESCRIPTION_CHARS, MIN_DESCRIPTION_CHARS
from tools.models import Tool

TOOL_FIELDS = {
    "name": text("The name that people see.", minLength=1, maxLength=100),
    "functionName": text("The name that the model calls, unique in the workspace.", pattern="^[a-z][a-z0-9_]{0,63}$"),
    "description": text(
        "The model reads it to decide when to call the tool.",
        minLength=MIN_DESCRIPTION_CHARS,
        maxLength=MAX_DESCRIPTION_CHARS,
    ),
    "enabled": boolean("No agent loads a disabled tool."),
}
TOOL_TYPE = choice("The kind of tool.", [Tool.TYPE])
AGENT_IDS = array("The agents that it is linked to.", {"type": "string", "format": "uuid"})

TOOL = Shape(
    "Tool",
    {
        **ID,
        "type": TOOL_TYPE,
        **TOOL_FIELDS,
        "agentIds": AGENT_IDS,
        "settings": SETTINGS,
        "droppedSettings": DROPPED_SETTINGS,
        **TIMES,
    },
    type=lambda tool: tool.TYPE,
    agentIds=lambda tool: sorted(str(link.agent_id) for link in tool.links.all()),
)
TOOLS = Listing(
    TOOL,
    {
        "agentId": by_id("links__agent", "Linked to this agent."),
        "enabled": where("enabled", as_boolean(boolean("Enabled, or disabled."))),
        "functionName": where("function_name", as_text(text("Exactly this function name."))),
        "q": Filter(
            as_text(text("Part of the name or the function name.")),
            lambda rows, words, workspace: rows.filter(Q(name__icontains=words) | Q(function_name__icontains=words)),
        ),
    },
)


def tools_with_links() -> QuerySet[Tool]:
    return Tool.objects.prefetch_related("links")
