"""`X-Tool-Signature`: a JWT that lets an endpoint trust who is asking, and for exactly what."""

import hashlib
import uuid
from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import jwt
from django.utils import timezone

from tools.models import Tool, ToolCall
from tools.rules.urls import origin_of

SIGNATURE_HEADER = "X-Tool-Signature"
PREVIOUS_SIGNATURE_HEADER = "X-Tool-Signature-Previous"
SIGNATURE_LIFETIME = timedelta(minutes=5)
# How long the old secret keeps signing after a rotation, for the endpoint to take up the new one.
ROTATION_OVERLAP = timedelta(hours=24)


def signature_headers(
    tool: Tool, record: ToolCall, metadata: Mapping[str, Any], *, method: str, url: str, body: bytes | None
) -> dict[str, str]:
    if not tool.settings.get("sign"):
        return {}
    now = timezone.now()
    claims = {
        **({"sub": str(record.contact_id)} if record.contact_id else {}),
        "htm": method,
        "htu": _as_received(url),
        "bodySha256": hashlib.sha256(body or b"").hexdigest(),
        "jti": str(uuid.uuid4()),
        "iat": now,
        "exp": now + SIGNATURE_LIFETIME,
        "metadata": metadata,
        "test": record.is_test,
    }
    secrets = {SIGNATURE_HEADER: tool.signing_secret}
    rotated_at = tool.signing_secret_changed_at
    if tool.previous_signing_secret and rotated_at and now < rotated_at + ROTATION_OVERLAP:
        secrets[PREVIOUS_SIGNATURE_HEADER] = tool.previous_signing_secret
    return {header: jwt.encode(claims, secret.reveal(), "HS256") for header, secret in secrets.items()}


def _as_received(url: str) -> str:
    """The URL as an endpoint puts it together from the request, which always has a path."""
    target = url[len("https://") + len(urlsplit(url).netloc) :]
    return f"https://{origin_of(url)}/{target.removeprefix('/')}"
