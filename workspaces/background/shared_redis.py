"""The process's one Redis client. It gives up quickly, because every caller can go on without Redis."""

from functools import cache
from typing import Any

from django.conf import settings
from django.core.cache.backends.redis import RedisCache
from redis import ConnectionPool, Redis, RedisError

# When the server dies during a handshake, redis-py can go on to use the socket that it has just dropped.
REDIS_FAILURES = (RedisError, AttributeError)


def redis_client(url: str = "") -> Redis:
    return _client(url or settings.REDIS_URL)


def redis_cache(url: str) -> RedisCache:
    """Django's cache interface, on the same connections."""
    return RedisCache(url, {"OPTIONS": {"pool_class": _SharedPool}})


@cache
def _client(url: str) -> Redis:
    # Under ASGI each request has a thread of its own, so the default cap on connections is too low.
    return Redis.from_url(
        url, socket_connect_timeout=1, socket_timeout=1, health_check_interval=30, max_connections=10_000
    )


class _SharedPool(ConnectionPool):
    @classmethod
    def from_url(cls, url: str, **options: Any) -> Any:
        return _client(url).connection_pool
