"""Tags that every Studio template has without loading them."""

from typing import Any

from django import template
from django.template import Context
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from agents.conversations.inbox import Tray, count_in
from agents.copies.checklist import missing_from
from agents.models import Agent
from studio.web.settings.general import can_create_workspaces
from studio.web.shared.access import workspace_url
from studio.web.shared.navigation import section_tabs, sidebar_links
from studio.web.shared.tickets import TICKET_FIELD, new_ticket
from tools.rules.written_secrets import masked_url
from workspaces.members import namesakes, workspaces_of

register = template.Library()
register.filter("masked_url", masked_url)


@register.simple_tag(takes_context=True)
def csrf_token(context: Context) -> SafeString:
    """In place of Django's tag, so that every form that has the token also has a ticket."""
    fields = {"csrfmiddlewaretoken": context.get("csrf_token", "")}
    user = getattr(context.get("request"), "user", None)
    if user and user.is_authenticated:
        fields[TICKET_FIELD] = new_ticket(user.pk)
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items())


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"></use></svg>', name)


@register.simple_tag(takes_context=True)
def ws_url(context: Context, name: str, *args: Any) -> str:
    return workspace_url(context["request"], name, *args)


@register.inclusion_tag("partials/sidebar.html", takes_context=True)
def sidebar(context: Context) -> dict[str, Any]:
    request = context["request"]
    workspaces = list(workspaces_of(request.user))
    return {
        "request": request,
        "links": sidebar_links(request),
        "waiting": count_in(Tray.WAITING, request.user),
        "workspaces": workspaces,
        "namesakes": namesakes(workspaces),
        "can_create_workspaces": can_create_workspaces(request.user),
    }


@register.inclusion_tag("partials/tabs.html", takes_context=True)
def tabs(context: Context) -> dict[str, Any]:
    """The tabs of the sidebar section that the page is in."""
    return {"links": section_tabs(context["request"])}


@register.filter
def missing_count(agent: Agent) -> int:
    """How many things an open checklist still asks for."""
    return len(missing_from(agent)) if agent.checklist else 0


@register.inclusion_tag("partials/code.html")
def code_block(text: str) -> dict[str, Any]:
    return {"text": text}
