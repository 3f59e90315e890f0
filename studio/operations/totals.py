"""Counters for the whole installation. Counting touches only memory; a thread adds the counts to Redis."""

import atexit
import json
import threading
import time
import uuid
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings

from workspaces.background.shared_redis import REDIS_FAILURES, redis_client

SHARE_EVERY_SECONDS = 1

_KEY = "puente:totals"
# A batch whose answer was lost is sent again, and its number keeps it from counting twice.
_ADD_ONCE = """
if tonumber(redis.call('GET', KEYS[2]) or 0) < tonumber(ARGV[1]) then
    for name, amount in pairs(cjson.decode(ARGV[2])) do redis.call('HINCRBY', KEYS[1], name, amount) end
    redis.call('SET', KEYS[2], ARGV[1], 'EX', 86400)
end
"""


class Totals:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._sender = ""
        self._sharing = threading.Lock()
        self._batch: Counter[str] = Counter()
        self._batch_number = 0

    def add(self, amounts: Mapping[str, int]) -> None:
        with self._lock:
            self._counts.update(amounts)
            if settings.REDIS_URL and not self._sender:
                # Not on import: a server may fork after it.
                self._sender = f"{_KEY}:{uuid.uuid4().hex}"
                threading.Thread(target=self._share_forever, name="totals", daemon=True).start()
                atexit.register(self.share)

    def read(self) -> Counter[str]:
        if not settings.REDIS_URL:
            with self._lock:
                return self._counts.copy()
        stored: Any = redis_client().hgetall(_KEY)
        return Counter({name.decode(): int(amount) for name, amount in stored.items()})

    def share(self) -> None:
        # Without Redis the counts stay here, and are the totals.
        if not settings.REDIS_URL:
            return
        with self._sharing, suppress(*REDIS_FAILURES):
            self._send_batch()
            with self._lock:
                self._batch, self._counts = self._counts, Counter()
            self._batch_number += 1
            self._send_batch()

    def _send_batch(self) -> None:
        if self._batch:
            amounts = json.dumps({name: str(amount) for name, amount in self._batch.items()})
            redis_client().eval(_ADD_ONCE, 2, _KEY, self._sender, self._batch_number, amounts)
            self._batch = Counter()

    def _share_forever(self) -> None:
        while True:
            time.sleep(SHARE_EVERY_SECONDS)
            self.share()


totals = Totals()
