from django.urls import include, path

from studio.web import accounts, contacts, home, properties, workspaces

# Each module's `urlpatterns` are served under a workspace's address.
WORKSPACE_PAGES = [
    contacts,
    properties,
    workspaces,
]

urlpatterns = [
    *accounts.urlpatterns,
    *home.urlpatterns,
    *(path("w/<uuid:workspace_id>/", include(module)) for module in WORKSPACE_PAGES),
]
