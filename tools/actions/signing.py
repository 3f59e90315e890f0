"""Standard Webhooks signatures."""

import base64
import secrets
from datetime import datetime

from django.utils import timezone
from standardwebhooks import Webhook

from tools.actions.models import Delivery, PropertyAction
from tools.calls.signing import ROTATION_OVERLAP

HEADER_PREFIX = "webhook-"


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def overlap_end(action: PropertyAction) -> datetime | None:
    """Until when the previous secret signs too, if it still does."""
    if not (action.previous_signing_secret and action.signing_secret_shown_at):
        return None
    end = action.signing_secret_shown_at + ROTATION_OVERLAP
    return end if timezone.now() < end else None


def signing_secrets(action: PropertyAction) -> list[str]:
    previous = [action.previous_signing_secret] if overlap_end(action) else []
    return [secret.reveal() for secret in [action.signing_secret, *previous]]


def signature_headers(delivery: Delivery, keys: list[str]) -> dict[str, str]:
    now = timezone.now()
    return {
        "webhook-id": delivery.webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(delivery.webhook_id, now, delivery.body) for key in keys),
    }
