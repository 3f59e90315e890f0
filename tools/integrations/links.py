"""Connect links. Only a digest is stored: a token is 256 random bits, so a slow hash would add nothing."""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.integrations.limits import CONNECT_LINK_LIFETIME
from tools.integrations.models import ConnectLink, Provider
from tools.rules.basics import clean_choice
from workspaces.actors import Actor
from workspaces.models import Workspace
from workspaces.scoping import across_workspaces, writing_in
from workspaces.text import storable
from workspaces.validation import Problems, refusal


@dataclass(frozen=True)
class IssuedLink:
    url: str = field(repr=False)
    expires_at: datetime


def clean_provider(typed: object) -> Provider:
    problems = Problems()
    with problems.at("provider"):
        provider = clean_choice(typed, Provider.values)
    problems.raise_if_any()
    return Provider(provider)


def connect_link_create(*, workspace: Workspace, provider: str, base_url: str, actor: Actor) -> IssuedLink:
    """`base_url` is the origin that the caller reached, used unless the operator has set the site's address."""
    if (provider := clean_provider(provider)) == Provider.TIENDANUBE:
        raise refusal("provider", "studio_only", _("Tienda Nube se conecta en Studio → Integraciones, sin enlace."))
    token, now = secrets.token_urlsafe(32), timezone.now()
    with writing_in(workspace.pk):
        ConnectLink.objects.filter(expires_at__lte=now).delete()
        link = ConnectLink.objects.create(
            workspace=workspace,
            provider=provider,
            digest=_digest(token),
            expires_at=now + CONNECT_LINK_LIFETIME,
            created_by=actor.label,
        )
    origin = settings.SITE_URL or base_url.rstrip("/")
    return IssuedLink(origin + reverse("connect-link", args=[token]), link.expires_at)


def connect_link_find(token: str) -> ConnectLink | None:
    return connect_link_by_digest(_digest(token))


def connect_link_by_digest(digest: str) -> ConnectLink | None:
    with across_workspaces():
        live = ConnectLink.objects.filter(digest=digest, expires_at__gt=timezone.now())
        return live.select_related("workspace").first()


def use_up(link: ConnectLink) -> None:
    """Call in the transaction that saves the connection, so that only a success spends the link."""
    deleted, _by_model = ConnectLink.objects.filter(pk=link.pk, provider=link.provider).delete()
    if not deleted:
        raise refusal(NON_FIELD_ERRORS, "link_used", _("Este enlace ya se usó. Pide uno nuevo."))


def _digest(token: str) -> str:
    return hashlib.sha256(storable(token).encode()).hexdigest()
