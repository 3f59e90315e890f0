"""Alerts, where they are sent, and how each sending went."""

from django.contrib import admin

from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site
from workspaces.alerts.models import Alert, AlertDestination, AlertNotice


@admin.register(Alert, site=site)
class AlertAdmin(ReadOnlyAdmin):
    list_display = ("title", "kind", "ended_at")
    list_filter = ("kind",)
    search_fields = ("title",)
    related = (AlertNotice,)


@admin.register(AlertDestination, site=site)
class AlertDestinationAdmin(ReadOnlyAdmin):
    list_display = ("__str__",)
    search_fields = ("email",)
    related = (AlertNotice,)


@admin.register(AlertNotice, site=site)
class AlertNoticeAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "destination", "status", "attempts")
    list_filter = ("status",)
