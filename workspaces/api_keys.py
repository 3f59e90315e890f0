"""API keys. Only a digest is stored."""

import secrets
from datetime import timedelta

from django.utils import timezone

from workspaces.actors import Actor
from workspaces.encryption import token_digest
from workspaces.models import ApiKey, Workspace
from workspaces.scoping import across_workspaces, locked, writing_in
from workspaces.validation import Problems, assign, save_valid

_PREFIX_LENGTH = 11
_LAST_USE_PRECISION = timedelta(minutes=1)


def api_key_create(*, workspace: Workspace, name: str, can_write: bool = True, actor: Actor) -> tuple[ApiKey, str]:
    """Return the row and the key itself, which cannot be read again."""
    token = f"puente_{secrets.token_urlsafe(32)}"
    key = ApiKey(workspace=workspace, prefix=token[:_PREFIX_LENGTH], digest=token_digest(token))
    problems = Problems()
    assign(key, {"name": name, "can_write": can_write}, ("name", "can_write"), problems)
    with writing_in(workspace.pk):
        save_valid(key, problems)
    return key, token


def api_key_revoke(*, key: ApiKey, actor: Actor) -> ApiKey:
    with writing_in(key.workspace_id):
        key = locked(key)
        key.revoked_at = key.revoked_at or timezone.now()
        key.save(update_fields=["revoked_at"])
    return key


def api_key_authenticate(token: str) -> ApiKey | None:
    with across_workspaces():
        try:
            key = ApiKey.objects.select_related("workspace").get(digest=token_digest(token), revoked_at=None)
        except ApiKey.DoesNotExist:
            return None
        now = timezone.now()
        if key.last_used_at is None or now - key.last_used_at > _LAST_USE_PRECISION:
            ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key
