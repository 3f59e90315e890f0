"""Celery beat and the recovery sweep. They keep no file and the jobs are idempotent, so any number may run."""

import threading

from studio.celery import app
from studio.runtime.internals import Beat


class Scheduler(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="scheduler", daemon=True)
        # A job goes to the queue that its task declares.
        app.loader.import_default_modules()
        self._beat = Beat(app)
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
