"""Fetching a voice note or a photo by its link."""

from agents.channels.meta.downloads import download
from agents.channels.models import Channel
from agents.channels.protocol import File


def fetch_media(channel: Channel, reference: str, max_bytes: int) -> File:
    """The link is signed, and needs no token."""
    return download(reference, max_bytes)
