"""The HTTP client under the SDKs.

Their timeout starts again with every byte that arrives. This client gives each socket operation only the time left.
"""

import ssl
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpcore2
import httpx2

MAX_IDLE_CONNECTIONS = 100
IDLE_SECONDS = 30

_deadline: ContextVar[float] = ContextVar("model_request_deadline")


@contextmanager
def finishing_by(deadline: float) -> Iterator[None]:
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


@cache
def http_client() -> httpx2.Client:
    """Shared by every workspace, so it keeps no cookies. It follows no redirect, which would move a conversation."""
    client = httpx2.Client(
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        limits=httpx2.Limits(
            max_connections=None, max_keepalive_connections=MAX_IDLE_CONNECTIONS, keepalive_expiry=IDLE_SECONDS
        ),
    )
    # httpx2 has no option for the backend. The mounts are the operator's proxies.
    transports: list[Any] = [client._transport, *client._mounts.values()]
    for transport in filter(None, transports):
        transport._pool._network_backend = _DeadlineBackend()
    return client


def _time_left(expired: type[Exception]) -> float:
    left = _deadline.get() - time.monotonic()
    if left <= 0:
        raise expired
    return left


class _DeadlineStream(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _time_left(httpcore2.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _time_left(httpcore2.WriteTimeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        left = _time_left(httpcore2.ConnectTimeout)
        return _DeadlineStream(self._stream.start_tls(ssl_context, server_hostname, left))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class _DeadlineBackend(httpcore2.NetworkBackend):
    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Any = None,
    ) -> httpcore2.NetworkStream:
        """Connects in a thread, because a DNS look-up takes no timeout."""
        left = _time_left(httpcore2.ConnectTimeout)
        per_address = min(left, timeout or left)
        connected: Future[httpcore2.NetworkStream] = Future()

        def connect() -> None:
            try:
                stream = httpcore2.SyncBackend().connect_tcp(host, port, per_address, local_address, socket_options)
            except Exception as error:
                connected.set_exception(error)
            else:
                connected.set_result(stream)

        threading.Thread(target=connect, name="model-connect", daemon=True).start()
        try:
            return _DeadlineStream(connected.result(left))
        except TimeoutError:
            connected.add_done_callback(_close_unwanted)
            raise httpcore2.ConnectTimeout from None


def _close_unwanted(connected: Future[httpcore2.NetworkStream]) -> None:
    if connected.exception() is None:
        connected.result().close()
