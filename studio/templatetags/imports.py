from typing import Any

from django import template

from tools.importers.conversion import equivalent_template
from tools.mcp.review import review_of
from tools.models import Tool

register = template.Library()


@register.filter
def can_be_converted(tool: Any) -> bool:
    return isinstance(tool, Tool) and equivalent_template(tool) is not None


@register.filter
def server_status(tool: Tool) -> str:
    return review_of(tool).status if tool.is_mcp else ""
