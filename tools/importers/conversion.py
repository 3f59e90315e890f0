"""Giving a template to a stored tool that relies on `metadataInBody: false`, which every save in Studio drops."""

from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext as _

from tools.importers.drafts import argument
from tools.models import Tool
from tools.rules.parameter_schema import body_format, parameter_names
from tools.rules.urls import path_parameter_names
from tools.services import tool_update
from tools.templating.placeholders import templates_of
from workspaces.actors import Actor
from workspaces.scoping import locked, writing_in
from workspaces.validation import refusal


def equivalent_template(tool: Tool) -> dict[str, Any] | None:
    """The body template that sends what the tool sends with that setting, if it needs one and there is one."""
    settings = tool.dropped_settings | tool.settings
    if settings.get("metadataInBody", True) or body_format(settings) != "json" or templates_of(settings):
        return None
    # An open schema lets the model add fields, and a template would leave them out.
    if "jsonSchema" in settings and settings["jsonSchema"].get("additionalProperties") is not False:
        return None
    elsewhere = {*path_parameter_names(settings["endpointUrl"]), *settings.get("queryParameters", [])}
    return {name: argument(name) for name in parameter_names(settings) if name not in elsewhere}


def tool_convert_to_template(*, tool: Tool, actor: Actor) -> Tool:
    with writing_in(tool.workspace_id):
        tool = locked(tool)
        if "bodyTemplate" in tool.settings:
            return tool
        if (template := equivalent_template(tool)) is None:
            message = _("La herramienta cambió, y ya no hay una plantilla que envíe lo mismo.")
            raise refusal(NON_FIELD_ERRORS, "not_convertible", message)
        return tool_update(
            tool=tool, changes={"settings": {"bodyTemplate": template, "metadataInBody": None}}, actor=actor
        )
