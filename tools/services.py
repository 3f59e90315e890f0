"""The one write path for tools.

`values` and `changes` hold any of `name`, `function_name`, `description`, `enabled` and `settings`. They may also
name the `type`, which never changes. A new tool without one is of type MCP if its settings have `toolName`.
"""

import copy
import secrets
from collections.abc import Mapping
from typing import Any

from django.conf import settings as django_settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.hooks import run_save_hook
from tools.models import Credential, CredentialKind, Tool, ToolType
from tools.rules.basics import clean_choice
from tools.rules.headers import copied_headers, header_value, split_masked
from tools.rules.saving import check_saved_names
from tools.rules.settings import clean_settings
from tools.rules.templates import check_contact_names, check_slips, contact_names_by_setting
from tools.rules.urls import origin_of, own_query_keys
from tools.rules.written_secrets import masked, masked_url, masks_in
from tools.templating.placeholders import uses_secret
from workspaces.actors import Actor, Door
from workspaces.contacts.placeholders import placeholder_labels
from workspaces.deleting import deleting
from workspaces.encryption import Secret, UnreadableSecret
from workspaces.history import attribute
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, assign, refuse_stale, save_valid, validate

CREDENTIAL_OUTLINE = ("name", "kind", "key_name", "token_url", "scope", "token_header")
_PLAIN_FIELDS = ("name", "function_name", "description", "enabled")
# When one of these changes, what an MCP server last said is no longer about this tool.
_WHOM_IT_ASKS = ("endpointUrl", "toolName", "credentialId")


def tool_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> Tool:
    tool = Tool(workspace=workspace)
    with writing_in(workspace.pk):
        problems = _apply(tool, values, actor)
        attribute(tool, actor)
        save_valid(tool, problems)
    return tool


def tool_copy(*, tool: Tool, workspace: Workspace, actor: Actor) -> Tool:
    """A disabled copy with no secret in it, which remembers what must be typed again."""
    with in_workspace(tool.workspace_id):
        credential = credential_outline(tool)
    values = {name: getattr(tool, name) for name in _PLAIN_FIELDS}
    values |= {"enabled": False, "settings": copied_settings(tool)}
    return tool_create_copy(workspace=workspace, values=values, credential=credential, actor=actor)


def tool_create_copy(
    *, workspace: Workspace, values: Mapping[str, Any], credential: Mapping[str, str] | None, actor: Actor
) -> Tool:
    """From values that have masks for their secrets. If it should be on, it switches on once it lacks nothing."""
    tool, settings = Tool(workspace=workspace), values["settings"]
    with writing_in(workspace.pk):
        problems = Problems()
        headers, to_type = split_masked(settings.get("headers", {}), "settings.headers", problems)
        problems.raise_if_any()
        tool.left_out = {
            "headers": to_type,
            "credential": credential and credential["name"],
            "credentialOutline": credential,
            "signingSecret": True,
            "switchOn": values["enabled"],
        }
        problems = _apply(tool, {**values, "enabled": False, "settings": settings | {"headers": headers}}, actor)
        _switch_on_if_complete(tool)
        attribute(tool, actor)
        save_valid(tool, problems)
    return tool


def copied_settings(tool: Tool) -> dict[str, Any]:
    """With a mask for each secret, also for a header that the tool itself still lacks, and with no credential."""
    headers = copied_headers([*tool.settings["headers"], *tool.left_out.get("headers", [])], tool.header_values)
    return {name: value for name, value in masked(tool.settings).items() if name != "credentialId"} | {
        "headers": headers
    }


def credential_outline(tool: Tool) -> dict[str, str] | None:
    """What a person needs to know in order to make a credential like the one that the tool has, or lacks."""
    if credential := tool.credential:
        # Not its user, which some APIs take as the key.
        outline = {name: getattr(credential, name) for name in CREDENTIAL_OUTLINE}
        return {
            name: value for name, value in (outline | {"token_url": masked_url(credential.token_url)}).items() if value
        }
    name = tool.left_out.get("credential")
    return tool.left_out.get("credentialOutline", {"name": name}) if name else None


def tool_update(*, tool: Tool, changes: Mapping[str, Any], actor: Actor, expected_version: int | None = None) -> Tool:
    """`settings` merges key by key, and null removes a key."""
    with writing_in(tool.workspace_id):
        tool = locked(tool)
        refuse_stale(tool.version, expected_version)
        definition, state = _definition(tool), (tool.enabled, tool.dropped_settings, tool.left_out)
        problems = _apply(tool, changes, actor)
        if "enabled" in changes:
            _forget(tool, "switchOn")
        _switch_on_if_complete(tool)
        # The form has no `enabled`, so switching it does not make an open form stale.
        if _definition(tool) != definition:
            tool.version += 1
        elif not problems and (tool.enabled, tool.dropped_settings, tool.left_out) == state:
            return tool
        attribute(tool, actor)
        save_valid(tool, problems)
    return tool


def tool_reapply_dropped(*, tool: Tool, actor: Actor) -> Tool:
    """Put back what a save of Studio's form dropped, unless another door has written it since."""
    with writing_in(tool.workspace_id):
        tool = locked(tool)
        return tool_update(tool=tool, changes={"settings": tool.dropped_settings}, actor=actor)


def tool_draft(*, workspace: Workspace, values: Mapping[str, Any], base: Tool | None = None, actor: Actor) -> Tool:
    """The tool that these values describe, on top of `base` if given: validated, and not saved."""
    tool = copy.copy(base) if base else Tool(workspace=workspace)
    with in_workspace(workspace.pk):
        validate(tool, _apply(tool, values, actor))
    return tool


def tool_delete(*, tool: Tool, actor: Actor) -> None:
    with deleting(tool) as tool:
        attribute(tool, actor)
        tool.delete()


def tool_rotate_signing_secret(*, tool: Tool, actor: Actor) -> str:
    """Return the new secret, which cannot be read again. The old one keeps signing beside it for a while."""
    with writing_in(tool.workspace_id):
        tool = locked(tool)
        secret = _new_signing_secret(tool)
        _forget(tool, "signingSecret")
        attribute(tool, actor)
        tool.save()
    return secret


def headers_lost_since(tool: Tool, version: Any) -> list[str]:
    """The headers of a row of the tool's history whose values have been changed or removed since."""
    then, now = _header_times(version), _header_times(tool)
    changed = [name for name in version.settings["headers"] if then[name.lower()] != now.get(name.lower())]
    return [*changed, *version.left_out.get("headers", [])]


def _header_times(tool: Any) -> dict[str, str]:
    """A header from before each had a time of its own is as old as the last change to any."""
    names = map(str.lower, tool.settings.get("headers", {}))
    return {name: tool.header_changes.get(name) or str(tool.header_values_changed_at) for name in names}


def _readable_headers(tool: Tool) -> dict[str, str]:
    try:
        return tool.header_values.reveal() if tool.header_values else {}
    except UnreadableSecret:
        return {}


def _definition(tool: Tool) -> tuple[Any, ...]:
    # repr, because the order of a schema's properties matters and dictionaries compare without it.
    return tool.name, tool.function_name, tool.description, repr(tool.settings), tool.header_values


def _apply(tool: Tool, changes: Mapping[str, Any], actor: Actor) -> Problems:
    problems, was_enabled = Problems(), tool.enabled
    plain = {name: value for name, value in changes.items() if name not in ("settings", "type")}
    assign(tool, plain, _PLAIN_FIELDS, problems)
    written = changes.get("settings", {})
    with problems.at("type"):
        _apply_type(tool, changes.get("type"), written)
    # Untouched settings are not judged again, so a tool can always be switched off.
    if "settings" in changes or tool._state.adding:
        _apply_settings(tool, written, problems)
        _check_contact_placeholders(tool.settings, actor, problems)
        _forget_what_was_supplied(tool, actor)
    if actor.door is Door.STUDIO_TOOL_FORM:
        for mask in masks_in(tool.settings):
            message = _("Falta %(secret)s: escribe su valor en lugar de los asteriscos.") % {"secret": mask.label}
            problems.add(f"settings.{mask.setting}", "required", message)
    # The API has always switched on a copy as it is. Diagnosis says what it lacks.
    elif tool.enabled and not was_enabled and actor.door in (Door.STUDIO, Door.ADMIN) and tool.missing_secrets:
        message = _("Antes de activarla, completa lo que le falta: %(missing)s.")
        problems.add("enabled", "missing_secret", message % {"missing": ", ".join(tool.missing_secrets)})
    run_save_hook(tool, written if isinstance(written, Mapping) else (), actor)
    return problems


def _apply_type(tool: Tool, named: Any, settings: Any) -> None:
    wanted = None if named is None else clean_choice(named, ToolType.values)
    if tool._state.adding:
        has_tool_name = isinstance(settings, Mapping) and settings.get("toolName") is not None
        tool.type = wanted or (ToolType.MCP.value if has_tool_name else ToolType.CUSTOM_HTTP.value)
    elif wanted and wanted != tool.type:
        raise ValidationError(_("El tipo de una herramienta no se puede cambiar. Crea otra."), code="immutable")


def _apply_settings(tool: Tool, changes: Any, problems: Problems) -> None:
    clean = clean_settings(
        changes,
        stored=tool.settings,
        stored_headers=tool.header_values,
        allow=django_settings.EGRESS_ALLOW,
        problems=problems,
        is_mcp=tool.is_mcp,
    )
    has_new_headers = not Secret.holds(tool.header_values, clean.header_values or None)
    if has_new_headers:
        _set_header_values(tool, clean.header_values)
    if has_new_headers or any(tool.settings.get(name) != clean.public.get(name) for name in _WHOM_IT_ASKS):
        tool.server_report = tool.server_checked_at = None
    tool.settings = clean.public
    tool.credential = _usable_credential(tool.settings, problems)
    _check_secret_placeholder(tool, problems)
    if tool.settings.get("sign") and tool.signing_secret is None:
        _new_signing_secret(tool)


def _set_header_values(tool: Tool, values: dict[str, str]) -> None:
    old, times, now = _readable_headers(tool), _header_times(tool), timezone.now()
    tool.header_changes = {
        name.lower(): times[name.lower()] if header_value(old, name) == value else str(now)
        for name, value in values.items()
    }
    tool.header_values, tool.header_values_changed_at = Secret.seal(values) if values else None, now


def _forget_what_was_supplied(tool: Tool, actor: Actor) -> None:
    """The form asks for each thing that was left out, so what its save still lacks is not wanted."""
    if actor.door is Door.STUDIO_TOOL_FORM:
        _forget(tool, "headers", "credential")
    sent = {
        name.lower()
        for name in [*tool.settings.get("headers", {}), tool.credential and tool.credential.header_name]
        if name
    }
    credential = not tool.credential and tool.left_out.get("credential")
    left_out = tool.left_out | {
        "headers": [name for name in tool.left_out.get("headers", []) if name.lower() not in sent],
        "credential": credential,
        "credentialOutline": credential and tool.left_out.get("credentialOutline"),
        "signingSecret": tool.settings.get("sign") and tool.left_out.get("signingSecret"),
    }
    tool.left_out = {kind: names for kind, names in left_out.items() if names}


def _switch_on_if_complete(tool: Tool) -> None:
    if tool.left_out.get("switchOn") and not tool.missing_secrets:
        tool.enabled = True
        _forget(tool, "switchOn")


def _forget(tool: Tool, *kinds: str) -> None:
    tool.left_out = {kind: value for kind, value in tool.left_out.items() if kind not in kinds}


def _usable_credential(settings: Mapping[str, Any], problems: Problems) -> Credential | None:
    if "credentialId" not in settings:
        return None
    credential = Credential.objects.filter(pk=settings["credentialId"]).first()
    if credential is None:
        problems.add("settings.credentialId", "not_found", _("No existe esa credencial."))
    elif "endpointUrl" in settings and (host := origin_of(settings["endpointUrl"])) not in credential.hosts:
        message = _("La credencial «%(name)s» no se puede enviar a %(host)s. Agrega ese dominio a la credencial.")
        problems.add("settings.credentialId", "host_not_allowed", message % {"name": credential.name, "host": host})
    elif credential.header_name and header_value(settings["headers"], credential.header_name):
        message = _("La credencial ya envía el header %(name)s. Quítalo de los headers personalizados.")
        problems.add("settings.credentialId", "header_clash", message % {"name": credential.header_name})
    elif (credential.header_name or "").lower() == settings.get("idempotencyHeader", "-").lower():
        message = _("La credencial ya envía el header %(name)s.") % {"name": credential.header_name}
        problems.add("settings.idempotencyHeader", "header_clash", message)
    elif credential.kind == CredentialKind.QUERY and credential.key_name in {
        *own_query_keys(settings.get("endpointUrl", "")),
        *settings.get("queryTemplate", {}),
    }:
        message = _("La credencial ya envía el parámetro %(name)s. Quítalo de la URL.")
        problems.add("settings.credentialId", "query_clash", message % {"name": credential.key_name})
    return credential


def _check_secret_placeholder(tool: Tool, problems: Problems) -> None:
    places = ("credentialId", "endpointUrl", "boundParameters", "bodyTemplate", "queryTemplate")
    if any(f"settings.{name}" in problems for name in places):
        return
    provided = tool.credential is not None and tool.credential.kind == CredentialKind.PLACEHOLDER
    if provided and not uses_secret(tool.settings):
        message = _(
            "Esta credencial solo se envía donde escribas {{secret}}: en la ruta de la URL, en un parámetro fijo o "
            "en una plantilla."
        )
        problems.add("settings.credentialId", "unused_secret", message)
    # A copy made without its credential waits, switched off, for a new one.
    elif not provided and (tool.enabled or tool.credential):
        message = _("{{secret}} necesita una credencial del tipo «%(kind)s». Elige una.")
        for name in places[1:]:
            if name in tool.settings and uses_secret({name: tool.settings[name]}):
                problems.add(f"settings.{name}", "placeholder", message % {"kind": CredentialKind.PLACEHOLDER.label})


def _check_contact_placeholders(settings: Mapping[str, Any], actor: Actor, problems: Problems) -> None:
    if actor.door is Door.STUDIO_TOOL_FORM:
        check_slips(settings, placeholder_labels(), problems)
    if contact_names_by_setting(settings):
        check_contact_names(settings, placeholder_labels(), problems)
    if settings.get("saveToContact"):
        check_saved_names(settings, placeholder_labels(), problems)


def _new_signing_secret(tool: Tool) -> str:
    secret = f"tsec_{secrets.token_urlsafe(32)}"
    tool.previous_signing_secret, tool.signing_secret = tool.signing_secret, Secret.seal(secret)
    tool.signing_secret_changed_at = timezone.now()
    return secret
