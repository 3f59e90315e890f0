from django.urls import include, path

# Each module's `urlpatterns` are served under a workspace's address.
WORKSPACE_PAGES = [
    "actions",
    "agent_move",
    "agent_tools",
    "agents",
    "api_keys",
    "calls",
    "chat",
    "contact_picker",
    "contacts",
    "conversations",
    "credentials",
    "history",
    "imports",
    "integrations",
    "members",
    "model_settings",
    "overview",
    "properties",
    "retention",
    "tool_editor",
    "tool_pages",
    "tool_trial",
    "workspaces",
]
OTHER_PAGES = ["accounts", "connect", "home", "invitations"]

urlpatterns = [
    *(path("", include(f"studio.web.{module}")) for module in OTHER_PAGES),
    *(path("w/<uuid:workspace_id>/", include(f"studio.web.{module}")) for module in WORKSPACE_PAGES),
]
