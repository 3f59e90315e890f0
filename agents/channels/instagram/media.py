"""Fetching a voice note or a photo by its link."""

from agents.channels.meta.downloads import download
from agents.channels.models import Channel


def fetch_media(channel: Channel, reference: str, max_bytes: int) -> bytes:
    """The link is signed, and needs no token."""
    return download(reference, max_bytes)
