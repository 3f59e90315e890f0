from django.urls import include, path

# Each module's `urlpatterns` are served under a workspace's address.
WORKSPACE_PAGES = [
    "agents.chat",
    "agents.checklist",
    "agents.copies",
    "agents.move",
    "agents.pages",
    "agents.tool_links",
    "calls.conversations",
    "calls.overview",
    "calls.pages",
    "channels.meta",
    "channels.pages",
    "channels.web_chat",
    "contacts.actions",
    "contacts.merge",
    "contacts.pages",
    "contacts.properties",
    "contacts.sheets",
    "inbox.pages",
    "inbox.reminders",
    "settings.alerts",
    "settings.api_keys",
    "settings.general",
    "settings.members",
    "settings.provider_keys",
    "settings.retention",
    "shared.attachments",
    "shared.contact_picker",
    "tools.credentials",
    "tools.editor",
    "tools.gallery",
    "tools.imports",
    "tools.integrations",
    "tools.pages",
    "tools.previews",
    "tools.trial",
    "tools.versions",
]
OTHER_PAGES = [
    "accounts.home",
    "accounts.sign_in",
    "settings.invitations",
    "shared.unsaved",
    "tools.connect",
    "tools.tiendanube_webhooks",
]

urlpatterns = [
    *(path("", include(f"studio.web.{module}")) for module in OTHER_PAGES),
    *(path("w/<uuid:workspace_id>/", include(f"studio.web.{module}")) for module in WORKSPACE_PAGES),
]
