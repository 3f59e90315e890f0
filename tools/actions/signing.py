"""Standard Webhooks signatures."""

import base64
import secrets
from datetime import datetime
from typing import Any, Protocol

from django.utils import timezone
from standardwebhooks import Webhook

from tools.calls.signing import ROTATION_OVERLAP
from workspaces.encryption import Secret

HEADER_PREFIX = "webhook-"


class Signer(Protocol):
    """A row whose webhooks are signed: a property action, or a destination of alerts."""

    signing_secret: Any
    previous_signing_secret: Any
    signing_secret_shown_at: Any


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def replace_signing_secret(signer: Signer) -> str:
    """Return the new secret, for showing once. The row is not saved."""
    secret = new_signing_secret()
    signer.previous_signing_secret = signer.signing_secret if signer.signing_secret_shown_at else None
    signer.signing_secret, signer.signing_secret_shown_at = Secret.seal(secret), timezone.now()
    return secret


def overlap_end(signer: Signer) -> datetime | None:
    """Until when the previous secret signs too, if it still does."""
    if not (signer.previous_signing_secret and signer.signing_secret_shown_at):
        return None
    end = signer.signing_secret_shown_at + ROTATION_OVERLAP
    return end if timezone.now() < end else None


def signing_secrets(signer: Signer) -> list[str]:
    previous = [signer.previous_signing_secret] if overlap_end(signer) else []
    return [secret.reveal() for secret in [signer.signing_secret, *previous]]


def signature_headers(webhook_id: str, body: str, keys: list[str]) -> dict[str, str]:
    now = timezone.now()
    return {
        "webhook-id": webhook_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(webhook_id, now, body) for key in keys),
    }
