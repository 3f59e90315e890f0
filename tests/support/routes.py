"""Every route of the URL configuration, and its address in a populated workspace."""

from dataclasses import dataclass

from django.urls import URLResolver, get_resolver, reverse

# The row that an API route's `pk` names, by the route's first segment.
API_ROWS = {
    "agents": "agent",
    "alert-destinations": "destination",
    "alerts": "alert",
    "channels": "channel",
    "connections": "connection",
    "contacts": "contact",
    "conversations": "conversation",
    "credentials": "credential",
    "deliveries": "delivery",
    "prices": "price",
    "property-actions": "action",
    "property-definitions": "definition",
    "test-runs": "run",
    "tests": "test",
    "tool-calls": "call",
    "tools": "tool",
    "turns": "turn",
}
# The rows of the parameters that are not named after theirs.
_ROWS = {
    ("api-channel-send", "pk"): "whatsapp_channel",
    ("api-channel-templates", "pk"): "whatsapp_channel",
    ("api-tool-server-check", "pk"): "mcp_tool",
    ("channel-check", "channel_id"): "whatsapp_channel",
    ("channel-instagram-edit", "channel_id"): "instagram_channel",
    ("channel-whatsapp-edit", "channel_id"): "whatsapp_channel",
    ("inbox-template", "conversation_id"): "whatsapp_chat",
    ("agent-restore", "history_id"): "agent_version",
    ("tool-restore", "history_id"): "tool_version",
    ("test-hand-back", "conversation_id"): "test_chat",
    ("turn-answer", "turn_id"): "test_turn",
    ("turn-cancel", "turn_id"): "test_turn",
    ("contact-import-rejected", "import_id"): "ended_import",
    ("contact-import-stop", "import_id"): "ended_import",
    ("invitation", "token"): "invitation_token",
    ("connect-link", "token"): "link_token",
    ("account_reset_password_from_key", "uidb36"): "reset_user",
    ("account_reset_password_from_key", "key"): "reset_token",
}


@dataclass(frozen=True)
class Route:
    name: str | None
    pattern: str
    parameters: tuple[str, ...]

    @property
    def door(self):
        return {"api": "api", "admin": "admin"}.get(self.pattern.partition("/")[0], "studio")

    def address(self, ids):
        return reverse(self.name, kwargs={name: ids[self._row(name)] for name in self.parameters})

    def _row(self, parameter):
        if parameter == "pk" and (self.name, parameter) not in _ROWS:
            return API_ROWS[self.pattern.split("/")[2]]
        return _ROWS.get((self.name, parameter), parameter.removesuffix("_id"))


def routes(resolver=None, prefix="", parameters=()):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern, names = prefix + str(entry.pattern), (*parameters, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            yield from routes(entry, pattern, names)
        else:
            yield Route(entry.name, pattern, names)
