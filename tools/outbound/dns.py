"""Name look-ups that a caller can stop waiting for."""

import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

Resolver = Callable[[str, int], list[str]]


def system_resolver(host: str, port: int) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


class Lookups:
    """Runs each look-up on a thread of its own, since a fixed pool would fill up with one tenant's hanging names.

    Callers who ask for a name that is being looked up share that answer. Nothing is cached.
    """

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._lock = threading.Lock()
        self._running: dict[tuple[str, int], Future[list[str]]] = {}

    def resolve(self, host: str, port: int, *, deadline: float) -> list[str]:
        """The name's addresses, or none if the look-up fails. Raises TimeoutError at the deadline."""
        fresh: Future[list[str]] = Future()
        with self._lock:
            answer = self._running.setdefault((host, port), fresh)
        if answer is fresh:
            try:
                threading.Thread(target=self._look_up, args=(host, port), name="outbound-dns", daemon=True).start()
            except RuntimeError:  # The process is out of threads.
                self._finish(host, port).set_result([])
        return answer.result(deadline - time.monotonic())

    def _look_up(self, host: str, port: int) -> None:
        try:
            addresses = self._resolver(host, port)
        except (OSError, UnicodeError):
            self._finish(host, port).set_result([])
        except Exception as error:
            self._finish(host, port).set_exception(error)
        else:
            self._finish(host, port).set_result(addresses)

    def _finish(self, host: str, port: int) -> Future[list[str]]:
        with self._lock:
            return self._running.pop((host, port))
