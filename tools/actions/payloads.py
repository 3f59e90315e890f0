"""What a receiver is told."""

import json
from datetime import datetime

from tools.actions.models import PropertyAction
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact
from workspaces.contacts.values import Value

EVENT_TYPE = "contact.property_changed"


def change_body(action: PropertyAction, contact: Contact, old: Value | None, new: Value | None, at: datetime) -> str:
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
