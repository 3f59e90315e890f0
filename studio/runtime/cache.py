"""Django's cache on Redis, and in this process's memory while Redis is down, so that sign-in and its limits go on."""

import logging
import time
from functools import cache, partialmethod
from typing import Any

from django.core.cache.backends.base import BaseCache
from django.core.cache.backends.locmem import LocMemCache

from workspaces.background.shared_redis import REDIS_FAILURES, redis_cache

logger = logging.getLogger(__name__)

# After a failure Redis is left alone for this long, so that a silent one does not slow every request.
_PAUSE_SECONDS = 5.0


class _Stores:
    def __init__(self, url: str) -> None:
        self._redis = redis_cache(url)
        self._memory = LocMemCache("without-redis", {"OPTIONS": {"MAX_ENTRIES": 10_000}})
        self._paused_until = 0.0

    def run(self, method: str, *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() >= self._paused_until:
            try:
                return getattr(self._redis, method)(*args, **kwargs)
            except REDIS_FAILURES:
                self._paused_until = time.monotonic() + _PAUSE_SECONDS
                logger.warning("Redis did not answer, so this process counts attempts by itself.")
        return getattr(self._memory, method)(*args, **kwargs)


# One for the process: under ASGI, Django makes a backend for every request, which would forget the pause.
_stores = cache(_Stores)


class RedisOrMemoryCache(BaseCache):
    def __init__(self, url: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._stores = _stores(url)

    def _run(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return self._stores.run(method, *args, **kwargs)

    add: Any = partialmethod(_run, "add")
    get: Any = partialmethod(_run, "get")
    set: Any = partialmethod(_run, "set")
    incr: Any = partialmethod(_run, "incr")
    touch: Any = partialmethod(_run, "touch")
    delete: Any = partialmethod(_run, "delete")
    clear: Any = partialmethod(_run, "clear")
