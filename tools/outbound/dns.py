"""Name look-ups that a caller can stop waiting for."""

import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue

Resolver = Callable[[str, int], list[str]]

_IDLE_THREAD_SECONDS = 10.0


def system_resolver(host: str, port: int) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


class Lookups:
    """Adds a thread whenever none is free, since a fixed pool would fill up with one tenant's hanging names.

    Callers who ask for a name that is being looked up share that answer. Nothing is cached. ThreadPoolExecutor does
    not fit: it never shrinks, and a hanging look-up would hold up the process's exit.
    """

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._lock = threading.Lock()
        self._running: dict[tuple[str, int], Future[list[str]]] = {}
        self._queue: SimpleQueue[tuple[str, int]] = SimpleQueue()
        self._free_threads = 0

    def resolve(self, host: str, port: int, *, deadline: float) -> list[str]:
        """The name's addresses, or none if the look-up fails. Raises TimeoutError at the deadline."""
        with self._lock:
            answer = self._running.get((host, port))
            if answer is None:
                if self._free_threads:
                    self._free_threads -= 1
                else:
                    threading.Thread(target=self._work, name="outbound-dns", daemon=True).start()
                answer = self._running[host, port] = Future()
                self._queue.put((host, port))
        return answer.result(deadline - time.monotonic())

    def _work(self) -> None:
        while True:
            try:
                host, port = self._queue.get(timeout=_IDLE_THREAD_SECONDS)
            except Empty:
                with self._lock:
                    # With none free, a caller has just counted on this thread.
                    if self._free_threads:
                        self._free_threads -= 1
                        return
            else:
                self._look_up(host, port)

    def _look_up(self, host: str, port: int) -> None:
        try:
            addresses = self._resolver(host, port)
        except OSError:
            self._finish(host, port).set_result([])
        except Exception as error:
            self._finish(host, port).set_exception(error)
        else:
            self._finish(host, port).set_result(addresses)

    def _finish(self, host: str, port: int) -> Future[list[str]]:
        with self._lock:
            self._free_threads += 1
            return self._running.pop((host, port))
