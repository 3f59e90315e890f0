"""What an admin may set on a web chat."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from typing import Any
from urllib.parse import urlsplit

import idna
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from agents.channels.limits import DEFAULT_DAILY_MESSAGES, MAX_DAILY_MESSAGES, MAX_ORIGINS, MIN_DAILY_MESSAGES
from agents.channels.models import Channel
from agents.limits import MAX_NOTICE_CHARS
from tools.rules.basics import clean_integer, clean_list, clean_text, shorten
from workspaces.validation import Problems

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"localhost|[a-z0-9-]+(\.[a-z0-9-]+)+")


@dataclass(frozen=True)
class Options:
    title: str = ""
    greeting: str = ""
    allowed_origins: list[str] = field(default_factory=list)
    """Empty lets any site show the chat."""
    daily_limit: int = DEFAULT_DAILY_MESSAGES

    @property
    def embedders(self) -> list[str]:
        """A site is the same site with and without `www`."""
        found = []
        for origin in self.allowed_origins:
            scheme, host = origin.split("://")
            bare, is_named = host.removeprefix("www."), re.fullmatch(r"[^*]+\.[a-z][\w-]+(:\d+)?", host)
            found += [f"{scheme}://{bare}", f"{scheme}://www.{bare}"] if is_named else [origin]
        return list(dict.fromkeys(found))


NAMES = tuple(each.name for each in fields(Options))


def options_of(channel: Channel) -> Options:
    return Options(**channel.settings)


def change_options(channel: Channel, changes: Mapping[str, Any], problems: Problems) -> None:
    """Null puts one back to its default."""
    settings = dict(channel.settings)
    for name, value in changes.items():
        with problems.at(name):
            settings[name] = asdict(Options())[name] if value is None else _CLEANERS[name](value)
    channel.settings = settings


def _origins(value: Any) -> list[str]:
    typed = [clean_text(each, 2000) for each in clean_list(value, MAX_ORIGINS)]
    return list(dict.fromkeys(_origin(each) for each in typed if each))


def _origin(typed: str) -> str:
    """People paste the address of a page, or type a bare domain."""
    with suppress(ValueError):
        url = urlsplit(typed if "://" in typed else f"https://{typed}")
        wildcard = "*." if (url.hostname or "").startswith("*.") else ""
        host = idna.encode((url.hostname or "").removeprefix(wildcard).rstrip("."), uts46=True).decode()
        if url.scheme in _DEFAULT_PORTS and _HOST.fullmatch(host) and url.username is None:
            port = "" if url.port in (None, _DEFAULT_PORTS[url.scheme]) else f":{url.port}"
            return f"{url.scheme}://{wildcard}{host}{port}"
    message = _("«%(typed)s» no es la dirección de un sitio. Escríbela como https://mitienda.com.")
    raise ValidationError(message % {"typed": shorten(typed)}, code="invalid")


_CLEANERS: dict[str, Callable[[Any], Any]] = {
    "title": lambda value: clean_text(value, 100),
    "greeting": lambda value: clean_text(value, MAX_NOTICE_CHARS),
    "allowed_origins": _origins,
    "daily_limit": lambda value: clean_integer(value, MIN_DAILY_MESSAGES, MAX_DAILY_MESSAGES),
}
