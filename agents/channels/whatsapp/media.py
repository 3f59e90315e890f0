"""Fetching a voice note or a photo by its id."""

from urllib.parse import urlsplit

from django.conf import settings
from django.utils.http import is_same_domain

from agents.channels.meta.downloads import download, too_large, unavailable
from agents.channels.models import Channel
from agents.channels.protocol import MaybeSent, NoFile, NotSent
from agents.channels.whatsapp.client import client


def fetch_media(channel: Channel, reference: str, max_bytes: int) -> bytes:
    try:
        return _fetch(channel, reference, max_bytes)
    except NoFile as failure:
        if failure.code != "http_404":
            raise
    # An address lasts five minutes.
    return _fetch(channel, reference, max_bytes)


def _fetch(channel: Channel, media_id: str, max_bytes: int) -> bytes:
    try:
        graph = client(channel)
        found = graph.get(media_id)
    except NotSent as refusal:
        raise unavailable(retry=refusal.retry) from None
    except MaybeSent:
        raise unavailable(retry=True) from None
    if (found["file_size"].number or 0) > max_bytes:
        raise too_large()
    return download(
        found["url"].text,
        max_bytes,
        headers_for=lambda url: {"Authorization": f"Bearer {graph.token}"} if _is_metas(url) else {},
    )


def _is_metas(url: str) -> bool:
    hosts = [urlsplit(settings.WHATSAPP["API_URL"]).netloc, *settings.WHATSAPP["MEDIA_HOSTS"]]
    authority = urlsplit(url).netloc.lower().removesuffix(":443")
    return not {"@", "\\"} & set(authority) and any(is_same_domain(authority, host) for host in hosts)
