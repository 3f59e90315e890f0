"""Requests per key, counted in fixed windows of the cache."""

import logging
import math
import re
import time
from functools import cache
from uuid import UUID

from django.conf import settings
from django.core.cache import BaseCache, caches
from django.core.exceptions import ImproperlyConfigured

from workspaces.background.shared_redis import REDIS_FAILURES, redis_cache

logger = logging.getLogger(__name__)

_RATE = re.compile(r"([1-9]\d*)\s*/\s*(s|sec|second|m|min|minute|h|hour|d|day)s?", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
# After a failure nothing is counted for this long, so that a silent Redis does not slow every request.
_PAUSE_SECONDS = 5.0


def configured_rate() -> tuple[int, int]:
    """Requests allowed, and the window in seconds."""
    if not (match := _RATE.fullmatch(settings.API_RATE)):
        raise ImproperlyConfigured(f"STUDIO_API_RATE is {settings.API_RATE!r}. Write it as 6000/min (or s, hour, day).")
    return int(match[1]), _SECONDS[match[2][0].lower()]


def seconds_to_wait(key_id: UUID) -> int:
    """Count one request. Zero means that it may go on."""
    allowed, window = configured_rate()
    number, elapsed = divmod(time.time(), window)
    count = _counter(settings.REDIS_URL).add_one(f"rate:{key_id}:{window}:{number:.0f}", keep_seconds=window + 10)
    return math.ceil(window - elapsed) if count > allowed else 0


class _Counter:
    def __init__(self, store: BaseCache) -> None:
        self._store = store
        self._paused_until = 0.0

    def add_one(self, name: str, keep_seconds: int) -> int:
        if time.monotonic() < self._paused_until:
            return 0
        try:
            try:
                return self._store.incr(name)
            except ValueError:
                return 1 if self._store.add(name, 1, keep_seconds) else self._store.incr(name)
        except REDIS_FAILURES:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            logger.warning("Redis did not answer, so API requests are served without a rate limit.")
            return 0


@cache
def _counter(redis_url: str) -> _Counter:
    return _Counter(redis_cache(redis_url) if redis_url else caches["default"])
