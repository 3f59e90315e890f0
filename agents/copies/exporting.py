"""Writing an agent's document."""

import json
from typing import Any

from django.core.exceptions import ValidationError

from agents.copies.document import ACTION_FIELDS, AGENT_FIELDS, PROPERTY_FIELDS, TOOL_FIELDS, Document, Values
from agents.diagnostics.mentions import words_of
from agents.links import linked_tools
from agents.model_access import effective_model, own_keys
from agents.models import SIMULATOR, Agent
from tools.actions.models import PropertyAction
from tools.actions.triggers import clean_when_value, property_types
from tools.integrations.natives import PROVIDER_OF_FUNCTION, native_functions
from tools.models import Tool
from tools.rules.headers import copied_headers
from tools.rules.templates import contact_names_by_setting
from tools.rules.written_secrets import masked_url
from tools.services import copied_settings, credential_outline
from workspaces.contacts.models import PropertyDefinition, PropertyType
from workspaces.contacts.placeholders import PLACEHOLDER
from workspaces.encryption import MASK
from workspaces.scoping import in_workspace


def agent_export(*, agent: Agent, only_used: bool = False, plain_headers: bool = True) -> dict[str, Any]:
    """Properties, actions and integrations belong to the workspace: `only_used` leaves out those that it never names.

    Without `plain_headers`, even a value such as `application/json` is masked.
    """
    with in_workspace(agent.workspace_id):
        tools = list(linked_tools(agent).select_related("credential"))
        used, types = _contact_names_used(agent, tools), property_types()
        properties = [_values(row, PROPERTY_FIELDS) for row in PropertyDefinition.objects.order_by("created_at")]
        # An import would refuse a tool that needs a property which was deleted here.
        deleted = sorted({name for tool in tools for name in _contact_names_needed(tool)} - {"id", *types})
        properties += [{"codename": name, "label": name, "type": PropertyType.TEXT.value} for name in deleted]
        actions = [_action(row) for row in PropertyAction.objects.order_by("created_at") if _can_fire(row, types)]
        document = Document(
            agent=_values(agent, AGENT_FIELDS),
            tools=[tool_entry(tool) for tool in tools],
            properties=[each for each in properties if each["codename"] in used or not only_used],
            actions=[action for action in actions if action["codename"] in used or not only_used],
            needs=_needs(agent, only_used),
        )
    for holder in () if plain_headers else [*document.actions, *(tool["settings"] for tool in document.tools)]:
        holder["headers"] = dict.fromkeys(holder["headers"], MASK)
    return document.as_json()


def tool_entry(tool: Tool) -> Values:
    return _values(tool, TOOL_FIELDS) | {
        "enabled": tool.enabled or "switchOn" in tool.left_out,
        "settings": copied_settings(tool),
        "credential": credential_outline(tool),
    }


def _action(action: PropertyAction) -> Values:
    return _values(action, ACTION_FIELDS) | {
        "url": masked_url(action.url),
        "headers": copied_headers([*action.headers, *action.left_out.get("headers", [])], action.header_values),
        "enabled": action.enabled or "switchOn" in action.left_out,
        "signature_checked": bool(action.signing_secret_shown_at) or "signingSecret" in action.left_out,
    }


def _can_fire(action: PropertyAction, types: dict[str, str]) -> bool:
    try:
        clean_when_value(action, types)
    except ValidationError:
        return False
    return True


def _needs(agent: Agent, only_used: bool) -> Values:
    functions = {word.text for word in words_of(agent.prompt)}
    integrations = set()
    if not only_used:
        functions.update(function.function_name for function in native_functions())
        integrations.update(agent.checklist.get("integrations", []))
    integrations.update(provider for name, provider in PROVIDER_OF_FUNCTION.items() if name in functions)
    is_simulated = effective_model(agent.model, own_keys())[0] == SIMULATOR
    return {
        "integrations": sorted(integrations),
        "model_key": not is_simulated or agent.checklist.get("modelKey", False),
    }


def _contact_names_used(agent: Agent, tools: list[Tool]) -> set[str]:
    text = json.dumps([agent.prompt, [[tool.description, tool.settings] for tool in tools]])
    needed = (name for tool in tools for name in _contact_names_needed(tool))
    return {*agent.reads_contact, *agent.writes_contact, *PLACEHOLDER.findall(text), *needed}


def _contact_names_needed(tool: Tool) -> list[str]:
    in_templates = contact_names_by_setting(tool.settings).values()
    return [*tool.settings.get("saveToContact", {}), *(name for names in in_templates for name in names)]


def _values(row: Any, names: tuple[str, ...]) -> Values:
    return {name: getattr(row, name) for name in names}
