"""Property actions and their deliveries."""

from typing import Any

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site
from studio.support.writing import ServiceAdmin, switch_actions
from tools.actions.models import Attempt, Delivery, PropertyAction
from tools.actions.services import action_delete, action_update
from workspaces.actors import Actor


@admin.register(PropertyAction, site=site)
class PropertyActionAdmin(ServiceAdmin):
    list_display = ("name", "codename", "enabled")
    list_filter = ("enabled",)
    search_fields = ("name", "codename")
    editable = ("name", "url", "headers")
    related = (Delivery,)
    deletion_note = _("También se borran sus envíos.")
    actions = switch_actions(lambda row, on, actor: action_update(action=row, changes={"enabled": on}, actor=actor))

    def write(self, row: PropertyAction, changes: dict[str, Any], actor: Actor) -> PropertyAction:
        return action_update(action=row, changes=changes, actor=actor)

    def delete(self, row: PropertyAction, actor: Actor) -> None:
        action_delete(action=row, actor=actor)


@admin.register(Delivery, site=site)
class DeliveryAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "action", "status", "attempt_count")
    list_filter = ("status",)
    sortable_by = ()
    related = (Attempt,)


@admin.register(Attempt, site=site)
class AttemptAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "host", "outcome", "status_code")
    list_filter = ("outcome",)
    sortable_by = ()
