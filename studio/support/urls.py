from django.urls import path

# Each topic registers its models when imported.
from studio.support import (  # noqa: F401
    actions,
    agents,
    alerts,
    calls,
    channels,
    checks,
    contacts,
    conversations,
    integrations,
    tools,
    usage,
    users,
    workspaces,
)
from studio.support.site import site

urlpatterns = [path("", site.urls)]
