from django.urls import include, path

# Each module's `urlpatterns` are served under a workspace's address.
WORKSPACE_PAGES = [
    "actions",
    "agent_tools",
    "agents",
    "api_keys",
    "calls",
    "chat",
    "contacts",
    "conversations",
    "credentials",
    "imports",
    "integrations",
    "members",
    "model_settings",
    "overview",
    "properties",
    "retention",
    "tool_pages",
    "workspaces",
]
OTHER_PAGES = ["accounts", "connect", "home", "invitations"]

urlpatterns = [
    *(path("", include(f"studio.web.{module}")) for module in OTHER_PAGES),
    *(path("w/<uuid:workspace_id>/", include(f"studio.web.{module}")) for module in WORKSPACE_PAGES),
]
