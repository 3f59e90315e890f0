"""The save hook of Studio's tool form."""

from collections.abc import Collection, Mapping
from typing import Any

from tools.models import Tool
from workspaces.actors import Actor, Door

# The form has no field for these, and by the owner's rule every save of it drops them.
DROPPED_BY_FORM = ("timeoutMs", "metadataInBody")


def settings_the_form_drops(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: settings[name] for name in DROPPED_BY_FORM if name in settings}


def run_save_hook(tool: Tool, written: Collection[str], actor: Actor) -> None:
    """Drop them on the form's write, and remember what was dropped until another door writes it again."""
    if actor.door is Door.STUDIO_TOOL_FORM:
        tool.dropped_settings = tool.dropped_settings | settings_the_form_drops(tool.settings)
        tool.settings = {name: value for name, value in tool.settings.items() if name not in DROPPED_BY_FORM}
    else:
        tool.dropped_settings = {name: value for name, value in tool.dropped_settings.items() if name not in written}


def reapply_call(tool: Tool, dropped: Mapping[str, Any]) -> dict[str, Any]:
    """The MCP call that puts dropped settings back."""
    return {"name": "update_tool", "arguments": {"toolId": str(tool.pk), "settings": dict(dropped)}}
