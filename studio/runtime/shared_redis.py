"""The process's Redis client for short commands, which gives up quickly."""

from functools import cache

import redis

# Under ASGI each request has a thread of its own, so the default cap on connections is too low.
OPTIONS = {"socket_connect_timeout": 1, "socket_timeout": 1, "max_connections": 10_000}


@cache
def client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, decode_responses=True, **OPTIONS)
