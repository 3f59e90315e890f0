"""The ready-made group for support staff."""

from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.contrib.auth.management import create_permissions
from django.db.models import Q

SUPPORT_GROUP = "Soporte"

_PACKAGES = ("studio", "agents", "tools", "workspaces")
# Nothing that grants access belongs here: users, groups and memberships are for superusers.
_CHANGEABLE = (
    "agent",
    "apikey",
    "connection",
    "contact",
    "invitation",
    "propertyaction",
    "propertydefinition",
    "tool",
    "workspace",
)


def project_apps() -> list[AppConfig]:
    return [app for app in installed_apps.get_app_configs() if app.name.partition(".")[0] in _PACKAGES]


def sync_support_group(*, using: str, apps: Apps = installed_apps, **kwargs: Any) -> None:
    try:
        group_model, permission_model = apps.get_model("auth", "Group"), apps.get_model("auth", "Permission")
    except LookupError:
        return  # Only some other app was migrated.
    readable = [*project_apps(), installed_apps.get_app_config("admin")]
    for app in readable:
        # Django makes them app by app, so some may not exist yet.
        create_permissions(app, verbosity=0, using=using, apps=apps)
    permissions = permission_model.objects.using(using).filter(
        Q(codename__startswith="view_") | Q(codename__in=[f"change_{name}" for name in _CHANGEABLE]),
        content_type__app_label__in=[app.label for app in readable],
    )
    group, _created = group_model.objects.using(using).get_or_create(name=SUPPORT_GROUP)
    group.permissions.set(permissions)
