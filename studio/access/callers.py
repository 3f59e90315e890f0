"""Who is calling with an API key, and whether they may."""

from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest

from studio.access.rate_limit import seconds_to_wait
from studio.errors import Refusal
from workspaces.actors import Actor, Door
from workspaces.api_keys import api_key_authenticate
from workspaces.models import Workspace


@dataclass(frozen=True)
class Caller:
    workspace: Workspace
    actor: Actor
    can_write: bool
    request: HttpRequest

    def require_write(self) -> None:
        if not self.can_write:
            raise Refusal(403, "read_only_key", "This key is read-only: it cannot change anything, run a tool or chat.")


def admit(request: HttpRequest, door: Door) -> Caller:
    """Check the Authorization header, and count the request against its key."""
    scheme, _space, token = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    key = api_key_authenticate(token) if scheme.lower() == "bearer" else None
    if key is None:
        message = "Send `Authorization: Bearer <key>` with an API key that has not been revoked."
        raise Refusal(401, "unauthenticated", message, headers={"WWW-Authenticate": "Bearer"})
    if seconds := seconds_to_wait(key.pk):
        message = f"This key is limited to {settings.API_RATE}. Try again in {seconds} s."
        raise Refusal(429, "rate_limited", message, headers={"Retry-After": str(seconds)})
    return Caller(key.workspace, Actor(door, key_name=key.name), key.can_write, request)
