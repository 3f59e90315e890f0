"""A connection that dials only checked addresses and obeys one wall-clock deadline."""

import http.client
import socket
import ssl
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from urllib3.connection import HTTPSConnection

from tools.outbound.messages import INCOMPLETE_CHAIN, MAX_RESPONSE_BYTES, Failure, OutboundError

# How long an address may stay silent while there is another to try.
MAX_SECONDS_PER_ADDRESS = 3.0
# OpenSSL's codes for a certificate whose issuer was neither sent nor known.
_NO_ISSUER = (2, 20, 21)
# Stops framing that never ends (trailers, interim answers, a negative chunk size), which the body limit cannot see.
MAX_WIRE_BYTES = 8 * MAX_RESPONSE_BYTES


@dataclass
class Attempt:
    """One try at sending a request: what the connection must obey, and what it saw."""

    host: str
    port: int
    target: str = field(repr=False)
    addresses: list[str] = field(repr=False)
    deadline: float
    max_idle_seconds: float
    dialled: bool = False
    sent: bool = False
    received_bytes: int = 0
    peer_closed: bool = False

    def seconds_left(self) -> float:
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        return seconds


# requests and urllib3 have no way to hand a value down to the socket.
current_attempt: ContextVar[Attempt] = ContextVar("current_attempt")


class DeadlineSocket(ssl.SSLSocket):
    """Re-arms the time left before each wait: a plain timeout starts again with every byte that arrives."""

    def send(self, data: Any, flags: int = 0) -> int:
        attempt = current_attempt.get()
        self.settimeout(attempt.seconds_left())
        attempt.sent = True
        return super().send(data, flags)

    def recv_into(self, buffer: Any, nbytes: int | None = None, flags: int = 0) -> int:
        attempt = current_attempt.get()
        self.settimeout(attempt.seconds_left())
        count = super().recv_into(buffer, nbytes, flags)
        attempt.received_bytes += count
        attempt.peer_closed = count == 0
        if attempt.received_bytes > MAX_WIRE_BYTES:
            raise ConnectionAbortedError
        return count


class _FinalResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        super().begin()
        # http.client skips only 100; after a 103 it would leave the real answer for the connection's next caller.
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()
        # It also takes a hang-up in the middle of the headers for their end.
        if current_attempt.get().peer_closed:
            raise http.client.IncompleteRead(b"")


class PinnedConnection(HTTPSConnection):
    response_class = _FinalResponse
    sock: ssl.SSLSocket | None
    ssl_context: ssl.SSLContext
    address = ""
    idle_since = 0.0

    def connect(self) -> None:
        attempt = current_attempt.get()
        attempt.dialled = True
        with self._dial(attempt) as plain:
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            plain.settimeout(attempt.seconds_left())
            try:
                self.sock = self.ssl_context.wrap_socket(
                    plain, server_hostname=attempt.host, suppress_ragged_eofs=False
                )
            except ssl.SSLCertVerificationError as error:
                message = "The endpoint's TLS certificate is expired, untrusted or for another host"
                raise OutboundError(
                    Failure.TLS, INCOMPLETE_CHAIN if error.verify_code in _NO_ISSUER else message
                ) from None
            except ssl.SSLError:
                raise OutboundError(Failure.TLS, "The TLS handshake with the endpoint failed") from None
        self.is_verified = True

    def _dial(self, attempt: Attempt) -> socket.socket:
        *others, last = attempt.addresses
        for address in others:
            try:
                return self._open(address, attempt.port, min(attempt.seconds_left() / 2, MAX_SECONDS_PER_ADDRESS))
            except OSError:
                continue
        return self._open(last, attempt.port, attempt.seconds_left())

    def _open(self, address: str, port: int, timeout: float) -> socket.socket:
        plain = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            plain.settimeout(timeout)
            plain.connect((address, port))
        except OSError:
            plain.close()
            raise
        self.address = address
        return plain

    @property
    def is_connected(self) -> bool:
        """The pool asks this before reusing a connection, and dials again on a no."""
        attempt = current_attempt.get()
        return (
            self.sock is not None
            and self.address in attempt.addresses
            and time.monotonic() - self.idle_since < attempt.max_idle_seconds
            # Bytes left over from the last answer would be read as this one.
            and not self.sock.pending()
            and super().is_connected
        )

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        # The real target joins only here, so the layers above can neither re-quote it nor put it in an exception.
        super().putrequest(method, current_attempt.get().target, skip_host, skip_accept_encoding)

    def getresponse(self) -> Any:
        response = super().getresponse()
        # The endpoint's idle timer cannot have started much before its headers arrived.
        self.idle_since = time.monotonic()
        return response
