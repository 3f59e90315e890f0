"""How many messages a web chat takes. Anyone can write to it, and each message costs the business a model's reply."""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

from django.core.cache import cache
from django.utils.crypto import salted_hmac

from agents.channels.limits import ADDRESS_MESSAGES_A_MINUTE, ADDRESS_SHARE_OF_A_DAY, VISITOR_MESSAGES_A_MINUTE
from agents.channels.models import Channel
from agents.channels.web.options import options_of

MINUTE, DAY = 60, 86400


class TooMany(Exception):
    def __init__(self, seconds: int) -> None:
        super().__init__(seconds)
        self.seconds = seconds


class _Limit(NamedTuple):
    """Its period begins with the first message that it counts."""

    name: str
    allowed: int
    seconds: int


def count_message(channel: Channel, visitor_key: str, address: str) -> None:
    """Raises TooMany. A refused message counts against nothing, or one flood would close the chat for everyone."""
    daily, network = options_of(channel).daily_limit, _network(address)
    limits = [
        _Limit(f"visitor:{visitor_key}", VISITOR_MESSAGES_A_MINUTE, MINUTE),
        _Limit(f"minute:{network}", ADDRESS_MESSAGES_A_MINUTE, MINUTE),
        _Limit(f"day:{network}", int(daily * ADDRESS_SHARE_OF_A_DAY), DAY),
        _Limit("day", daily, DAY),
    ]
    for index, limit in enumerate(limits):
        if _add(channel, limit, 1) > limit.allowed:
            for counted in limits[: index + 1]:
                _add(channel, counted, -1)
            raise TooMany(limit.seconds)


def is_used_up(channel: Channel) -> bool:
    return bool(cache.get(_key(channel, "day"), 0) >= options_of(channel).daily_limit)


def _add(channel: Channel, limit: _Limit, amount: int) -> int:
    key = _key(channel, limit.name)
    cache.add(key, 0, limit.seconds)
    with suppress(ValueError):
        if (count := cache.incr(key, amount)) == amount:
            # A key that expires just as it is incremented comes back from Redis with no expiry.
            cache.touch(key, limit.seconds)
        return count
    return 0


def _key(channel: Channel, name: str) -> str:
    return f"web-chat:{channel.pk}:{name}"


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64. The cache holds no address itself."""
    with suppress(ValueError):
        if isinstance(parsed := ip_address(address), IPv6Address):
            address = str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return salted_hmac("web-chat-address", address, algorithm="sha256").hexdigest()[:32]
