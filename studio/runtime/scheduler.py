"""Celery beat and the recovery sweep. They keep no file and the jobs are idempotent, so any number may run."""

import logging
import threading
from typing import Any

from celery import beat

from studio.celery import app

logger = logging.getLogger(__name__)


class _Beat(beat.Scheduler):
    # Publish through the app's pool: beat's own connection would wait for Redis for ever, and could not be stopped.
    producer = None

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        try:
            self.apply_async(entry, advance=False)
        except beat.SchedulingError as error:
            logger.warning("%s", error)


class Scheduler(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="scheduler", daemon=True)
        # A job goes to the queue that its task declares.
        app.loader.import_default_modules()
        self._beat = _Beat(app)
        self._stopping = threading.Event()

    def run(self) -> None:
        # This module is imported before Django is set up, and that one imports models.
        from agents.conversations.recovery import Sweeper

        # Never joined: it may be waiting for the database, and is safe to cut short.
        Sweeper(self._stopping).start()
        while not self._stopping.wait(self._beat.tick()):
            pass

    def stop(self) -> None:
        self._stopping.set()
        self.join()
