"""Instagram's direct messages, with Instagram Login."""

from agents.channels.instagram.account import FIELDS, configure, identify
from agents.channels.instagram.events import parse
from agents.channels.instagram.media import fetch_media
from agents.channels.instagram.sending import WINDOW, acknowledge, parts, send, staff_window

__all__ = [
    "FIELDS",
    "WINDOW",
    "acknowledge",
    "configure",
    "fetch_media",
    "identify",
    "parse",
    "parts",
    "send",
    "staff_window",
]
