"""What actions do when contacts and their properties change. Each runs inside that write's transaction."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from tools.actions.models import Delivery, PropertyAction
from tools.actions.services import action_update
from tools.actions.tasks import deliver
from tools.actions.triggers import fires_on
from workspaces.actors import SYSTEM
from workspaces.background.queueing import enqueue
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyDefinition
from workspaces.contacts.services import contact_changed
from workspaces.contacts.values import Value
from workspaces.deleting import kept_from_deletion
from workspaces.scoping import writing_in

EVENT_TYPE = "contact.property_changed"


@receiver(contact_changed)
def record_deliveries(
    contact: Contact, changes: Mapping[str, tuple[Value | None, Value | None]], fire_actions: bool = True, **kwargs: Any
) -> None:
    if not fire_actions:
        return
    now = timezone.now()
    for action in kept_from_deletion(PropertyAction.objects.filter(enabled=True, codename__in=changes).order_by("pk")):
        old, new = changes[action.codename]
        if fires_on(action, old, new):
            body = _change_body(action, contact, old, new, now)
            Delivery.objects.create(
                workspace_id=action.workspace_id, action=action, contact=contact, body=body, due_at=now
            )
            enqueue(deliver, action.workspace_id, action.pk)


@receiver([post_save, post_delete], sender=PropertyDefinition)
def follow_definition(instance: PropertyDefinition, **kwargs: Any) -> None:
    """Read each value again under the property's type, and switch off an action that can no longer fire."""
    if kwargs.get("raw"):  # A dump is being loaded.
        return
    with writing_in(instance.workspace_id):
        for action in PropertyAction.objects.filter(codename=instance.codename).order_by("pk"):
            try:
                action_update(action=action, changes={"when_value": action.when_value}, actor=SYSTEM)
            except ValidationError:
                action_update(action=action, changes={"enabled": False}, actor=SYSTEM)


def _change_body(action: PropertyAction, contact: Contact, old: Value | None, new: Value | None, at: datetime) -> str:
    built_in = {codename: getattr(contact, column) or None for codename, column in BUILT_IN_FIELDS.items()}
    payload = {
        "type": EVENT_TYPE,
        "timestamp": at.isoformat(timespec="microseconds"),
        "data": {
            "workspaceId": str(action.workspace_id),
            "actionId": str(action.pk),
            "codename": action.codename,
            "oldValue": old,
            "newValue": new,
            "contact": {"id": str(contact.pk), **built_in, "properties": contact.properties},
        },
    }
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
