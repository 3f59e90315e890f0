from uuid import UUID

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


def public_url(request: HttpRequest, path: str) -> str:
    """The address of `path` to hand out: under the operator's site URL, or else on the request's host."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


def webhook_url(request: HttpRequest, kind: str, workspace_id: UUID) -> str:
    """Where Meta is to post a workspace's messages of one kind of channel."""
    return public_url(request, reverse(f"{kind}-webhook", args=[workspace_id]))


def chat_url(request: HttpRequest, channel_id: UUID) -> str:
    return public_url(request, reverse("web-chat", args=[channel_id]))


def chat_snippet(request: HttpRequest, channel_id: UUID) -> str:
    return f'<script src="{public_url(request, reverse("web-chat-widget", args=[channel_id]))}" async></script>'
