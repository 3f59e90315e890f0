"""What every long-running command needs: a main thread, a way to speak to the operator, and enough open files."""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Protocol

from django.conf import settings
from django.core.management import CommandError

logger = logging.getLogger(__name__)


MIN_OPEN_FILES = 10_240


class Service(Protocol):
    name: str

    def start(self) -> None: ...

    def is_alive(self) -> bool: ...

    def stop(self) -> None: ...


class Supervisor:
    """Runs services until SIGTERM or Ctrl-C, then stops them in order. A second Ctrl-C does not wait."""

    def __init__(self, *services: Service) -> None:
        self._services = services
        self._stopping = False

    def run(self, *, announce: Callable[[], object], ready: Callable[[], bool] = lambda: True) -> None:
        signal.signal(signal.SIGINT, self._on_signal)
        signal.signal(signal.SIGTERM, self._on_signal)
        for service in reversed(self._services):
            service.start()
        try:
            self._wait_until(ready)
            if not self._stopping:
                announce()
            self._wait_until(_show_life)
            notify("Stopping once the running work is done. Ctrl-C again stops at once.")
        finally:
            for service in self._services:
                service.stop()

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not self._stopping:
            for service in self._services:
                if not service.is_alive():
                    raise CommandError(f"The {service.name} thread has stopped; the reason is logged above.")
            if condition():
                return
            time.sleep(0.1)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._stopping and number == signal.SIGINT:
            os._exit(128 + number)
        self._stopping = True


def _show_life() -> bool:
    """For the health check of a process that has no port. It is never a reason to stop waiting."""
    if settings.ALIVE_FILE:
        try:
            Path(settings.ALIVE_FILE).touch()
        except OSError as error:
            raise CommandError(f"STUDIO_ALIVE_FILE cannot be written: {error.strerror}.") from error
    return False


def notify(message: str) -> None:
    """Tell the operator what a long-running command is doing, without breaking a stream of JSON lines."""
    if settings.LOG_FORMAT == "json":
        logger.info("%s", message)
    else:
        print(message, flush=True)


def allow_open_files(count: int = 0) -> None:
    """Every waiting request or call holds a socket, and most systems start a process with room for 1,024 or fewer."""
    if sys.platform != "win32":
        import resource

        count = max(count, MIN_OPEN_FILES)
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with suppress(ValueError, OSError):
                limit = count if hard == resource.RLIM_INFINITY else min(count, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
