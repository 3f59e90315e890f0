"""The guarded call: check the host, resolve it once, check every address, send, read."""

import time
from collections.abc import Iterable
from dataclasses import replace

from requests import PreparedRequest
from urllib3.exceptions import HTTPError

from tools.outbound.adapter import PinnedAdapter
from tools.outbound.addresses import is_public_address, is_public_host, parse_address, parse_exemptions
from tools.outbound.body import read_body
from tools.outbound.connection import Attempt, current_attempt
from tools.outbound.dns import Lookups, Resolver, system_resolver
from tools.outbound.messages import Failure, OutboundError, Request, Response
from tools.outbound.wire import Destination, parse_destination, prepare

MAX_IDLE_SECONDS_FOR_GET = 30.0
# A write cannot be retried, so it stays clear of the moment a server drops an idle connection: 2 s on gunicorn.
MAX_IDLE_SECONDS_FOR_WRITE = 1.0


class Client:
    """Thread-safe; share one per process. `allow` holds the `host:port` pairs exempt from the address rule."""

    def __init__(
        self, *, allow: Iterable[str] = (), ca_file: str | None = None, resolver: Resolver | None = None
    ) -> None:
        self._exemptions = parse_exemptions(allow)
        self._lookups = Lookups(resolver or system_resolver)
        self._adapter = PinnedAdapter(ca_file)

    def send(self, request: Request, *, deadline: float) -> Response:
        """Return the endpoint's answer, whatever its status, or raise OutboundError by `deadline` (monotonic)."""
        destination = parse_destination(request.url)
        prepared = prepare(request, destination)
        only_reads = prepared.method == "GET" or request.read_only
        attempt = Attempt(
            host=destination.host,
            port=destination.port,
            target=destination.target,
            addresses=self._checked_addresses(destination, deadline),
            deadline=deadline,
            max_idle_seconds=MAX_IDLE_SECONDS_FOR_GET if only_reads else MAX_IDLE_SECONDS_FOR_WRITE,
        )
        try:
            return self._exchange(prepared, attempt, request)
        except OutboundError as error:
            reused_connection_died = error.kind is Failure.CONNECTION and not (
                attempt.dialled or attempt.received_bytes
            )
            if not (only_reads and reused_connection_died):
                raise
        try:
            again = replace(attempt, max_idle_seconds=0, sent=False, peer_closed=False)
            return self._exchange(prepared, again, request)
        except OutboundError as error:
            raise OutboundError(error.kind, error.message, attempt.sent or error.maybe_delivered) from None

    def close(self) -> None:
        """Drop the idle connections. Calls in progress finish."""
        self._adapter.close()

    def _checked_addresses(self, destination: Destination, deadline: float) -> list[str]:
        host, port = destination.host, destination.port
        exempt = (host, port) in self._exemptions
        if not (exempt or is_public_host(host)):
            raise _not_public()
        if deadline <= time.monotonic():
            raise _timed_out(maybe_delivered=False)
        if parse_address(host):
            return [host]
        try:
            addresses = self._lookups.resolve(host, port, deadline=deadline)
        except TimeoutError:
            raise _timed_out(maybe_delivered=False) from None
        if not addresses:
            raise OutboundError(Failure.DNS, "The endpoint's host name could not be resolved")
        if not (exempt or all(map(is_public_address, addresses))):
            raise _not_public()
        # IPv4 first: a broken IPv6 route tends to stay silent, and each silent address costs seconds.
        return sorted(dict.fromkeys(addresses), key=lambda address: ":" in address)

    def _exchange(self, prepared: PreparedRequest, attempt: Attempt, request: Request) -> Response:
        token = current_attempt.set(attempt)
        try:
            # Closing discards a connection whose body was not read to its end; any other is back in its pool by then.
            with self._adapter.send(prepared, stream=True).raw as raw:
                body, truncated = read_body(raw, request.max_response_bytes, request.has_enough)
                return Response(raw.status, raw.headers, body, truncated)
        except (OSError, HTTPError, ValueError):  # http.client lets a ValueError out on some broken chunk sizes.
            raise _failure_of(attempt) from None
        finally:
            current_attempt.reset(token)


def _failure_of(attempt: Attempt) -> OutboundError:
    if attempt.deadline <= time.monotonic():
        return _timed_out(maybe_delivered=attempt.sent)
    if attempt.received_bytes:
        message = "The endpoint's answer was incomplete or not valid HTTP"
    elif attempt.sent:
        message = "The endpoint closed the connection without answering"
    else:
        message = "Could not connect to the endpoint"
    return OutboundError(Failure.CONNECTION, message, attempt.sent)


def _not_public() -> OutboundError:
    return OutboundError(Failure.BLOCKED, "The endpoint's address is not public, so the request was blocked")


def _timed_out(*, maybe_delivered: bool) -> OutboundError:
    return OutboundError(Failure.TIMEOUT, "The endpoint did not answer in time", maybe_delivered)
