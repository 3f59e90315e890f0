"""The recovery sweep, on its own thread: as a task, it would need the broker and the workers that it covers for."""

import logging
import threading
import time

from django.db import InterfaceError, OperationalError, connections
from django.utils import timezone

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 5
# Leases run out while the database is away. After a silence this long, workers get as long again to renew them.
_SILENCE_SECONDS = 15


class Sweeper(threading.Thread):
    def __init__(self, stopping: threading.Event) -> None:
        super().__init__(name="sweeper", daemon=True)
        self._stopping = stopping
        self._last_contact = self._in_contact_since = float("-inf")

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._sweep()
            except (OperationalError, InterfaceError):
                logger.warning("The recovery sweep could not reach the database.")
            except Exception:
                logger.exception("The recovery sweep failed.")
            finally:
                connections.close_all()
            self._stopping.wait(_SWEEP_SECONDS)

    def _sweep(self) -> None:
        # This module is imported before Django is set up, and that one imports models.
        from agents.conversations import recovery

        now = timezone.now()
        recovery.queue_unclaimed(now)
        contact = time.monotonic()
        if contact - self._last_contact > _SILENCE_SECONDS:
            self._in_contact_since = contact
        self._last_contact = contact
        if contact - self._in_contact_since >= _SILENCE_SECONDS:
            recovery.end_lost(now)
