"""Hiding a secret that is written in a tool's settings or in a URL, and moving it into a credential."""

from copy import copy
from itertools import count
from typing import Any, TypeVar

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext as _

from tools.credentials.services import credential_create
from tools.models import Credential, CredentialKind, Tool, ToolCall
from tools.rules.parameter_schema import declared_schema
from tools.rules.urls import origin_of
from tools.rules.written_secrets import WrittenSecret, masked, masked_url, rewritten, secrets_in
from tools.services import tool_update
from tools.templating.placeholders import SECRET, uses_secret
from workspaces.actors import Actor
from workspaces.encryption import MASK, Secret
from workspaces.scoping import locked, writing_in
from workspaces.validation import refusal

Row = TypeVar("Row")


def without_secrets(row: Row) -> Row:
    """A copy of any row, for showing to someone who may not use its secrets. It must not be saved."""
    shown, columns = copy(row), vars(row)
    if isinstance(columns.get("settings"), dict):
        vars(shown)["settings"] = masked(columns["settings"])
    for name in () if isinstance(row, ToolCall) else ("url", "token_url"):
        if isinstance(columns.get(name), str):
            vars(shown)[name] = masked_url(columns[name])
    return shown


def movable_secret(tool: Tool) -> WrittenSecret | None:
    """A tool has one credential. Of a pair such as `consumer_key` and `consumer_secret`, the key is the less secret."""
    if tool.credential_id or tool.left_out.get("credential") or uses_secret(tool.settings):
        return None
    movable = [found for found in secrets_in(tool.settings) if _is_sent_as_text(found, tool)]
    return min(movable, key=lambda found: found.name.lower().endswith("key"), default=None)


def tool_secure_secret(*, tool: Tool, actor: Actor) -> Tool:
    with writing_in(tool.workspace_id):
        tool = locked(tool)
        secret = movable_secret(tool)
        if secret is None:
            message = _("Esta herramienta ya no tiene ninguna clave que se pueda pasar a una credencial.")
            raise refusal(NON_FIELD_ERRORS, "nothing_to_move", message)

        def taken_out(found: WrittenSecret) -> Any:
            if secret.is_in_query:
                return None if found == secret else found.written
            is_same = found.value == secret.value and not found.is_in_query and _is_sent_as_text(found, tool)
            return SECRET if is_same else found.written

        settings = rewritten(tool.settings, taken_out) | {"credentialId": str(_credential_for(secret, tool, actor).pk)}
        tool = tool_update(tool=tool, changes={"settings": settings}, actor=actor)
        _erase_from_history(tool, secret)
    return tool


def _is_sent_as_text(found: WrittenSecret, tool: Tool) -> bool:
    """A credential's secret is always text, and one in a query is ASCII."""
    if found.setting == "boundParameters":
        rule = declared_schema(tool.settings).get("properties", {}).get(found.name)
        value = next(row["value"] for row in tool.settings["boundParameters"] if row["name"] == found.name)
        is_number = isinstance(rule, dict) and rule.get("type") in ("number", "integer")
        is_structure = tool.is_mcp and found.value.startswith(("{", "["))
        return isinstance(value, str) and value == found.value and not (is_number or is_structure or "{{" in value)
    return isinstance(found.written, str) and (found.value.isascii() or not found.is_in_query)


def _credential_for(secret: WrittenSecret, tool: Tool, actor: Actor) -> Credential:
    """Tools that had the same key come to share one credential."""
    host = origin_of(tool.settings["endpointUrl"])
    kind, key_name = (CredentialKind.QUERY, secret.name) if secret.is_in_query else (CredentialKind.PLACEHOLDER, "")
    for credential in Credential.objects.filter(kind=kind, key_name=key_name):
        if host in credential.hosts and Secret.holds(credential.secret, secret.value):
            return credential
    base, taken = _("Clave de %(host)s") % {"host": host[:80]}, set(Credential.objects.values_list("name", flat=True))
    name = next(name for number in count(1) if (name := f"{base} ({number})" if number > 1 else base) not in taken)
    values = {"name": name, "kind": kind, "key_name": key_name, "hosts": [host], "secret": secret.value}
    return credential_create(workspace=tool.workspace, values=values, actor=actor)


def _erase_from_history(tool: Tool, secret: WrittenSecret) -> None:
    for history_id, settings in list(tool.history.values_list("history_id", "settings")):
        erased = rewritten(settings, lambda found: MASK if found.value == secret.value else found.written)
        if erased != settings:
            tool.history.filter(history_id=history_id).update(settings=erased)
