"""The HTTP transports under the SDKs, whose own timeout starts again with every byte that arrives."""

import threading
import time
from concurrent.futures import Future
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2

from tools.outbound import Request

from .protocol import Guard, ModelChoice

CONNECT_SECONDS = 5
MAX_IDLE_CONNECTIONS = 100
IDLE_SECONDS = 30
# The SDKs add headers from OPENAI_* and ANTHROPIC_* variables, which are the operator's. Of theirs, only these leave.
SDK_HEADERS = ("accept", "accept-encoding", "anthropic-version", "content-type", "user-agent")


class GuardedTransport(httpx2.BaseTransport):
    """For an address that a workspace chose. The guard checks and pins it, and bounds the time and the size."""

    def __init__(self, choice: ModelChoice, guard: Guard, deadline: float) -> None:
        self.choice = choice
        self.guard = guard
        self.deadline = deadline

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        outgoing = Request(request.method, str(request.url), _headers(request, self.choice), request.read())
        response = self.guard(outgoing, self.deadline)
        # The guard has already decompressed the body.
        headers = [
            (name.encode(), value.encode())
            for name, value in response.headers.items()
            if name.lower() not in ("content-encoding", "content-length")
        ]
        return httpx2.Response(response.status, headers=headers, content=response.body)


class DeadlineTransport(httpx2.BaseTransport):
    """For an address that the operator chose. Answers, or raises a timeout, by the monotonic `deadline`."""

    def __init__(self, choice: ModelChoice, deadline: float) -> None:
        self.choice = choice
        self.deadline = deadline

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        # In a thread, because neither a DNS look-up nor a trickle of headers can be interrupted.
        response: Future[httpx2.Response] = Future()

        def exchange() -> None:
            try:
                response.set_result(self._exchange(request))
            except Exception as error:
                response.set_exception(error)

        threading.Thread(target=exchange, name="model-request", daemon=True).start()
        try:
            return response.result(self._seconds_left())
        except TimeoutError:
            raise httpx2.TimeoutException("The deadline passed") from None

    def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        with shared_client().stream(
            request.method,
            request.url,
            headers=_headers(request, self.choice),
            content=request.read(),
            timeout=httpx2.Timeout(self._seconds_left(), connect=CONNECT_SECONDS),
            extensions={"trace": self._stop_if_late},
        ) as response:
            body = bytearray()
            for chunk in response.iter_raw():
                self._seconds_left()
                body += chunk
        return httpx2.Response(response.status_code, headers=response.headers, content=bytes(body))

    def _stop_if_late(self, event: str, details: Any) -> None:
        """A request that nobody waits for would still be billed."""
        if event.endswith("send_request_headers.started"):
            self._seconds_left()

    def _seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left


def _headers(request: httpx2.Request, choice: ModelChoice) -> dict[str, str]:
    headers = {name: value for name, value in request.headers.items() if name in SDK_HEADERS}
    if key := choice.api_key.strip():
        headers["authorization"] = f"Bearer {key}"
    if choice.anthropic_workspace_id:
        headers["anthropic-workspace-id"] = choice.anthropic_workspace_id
    return headers


@cache
def shared_client() -> httpx2.Client:
    """Holds the connections and obeys the operator's proxy variables. It keeps no cookie and follows no redirect."""
    return httpx2.Client(
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        limits=httpx2.Limits(
            max_connections=None, max_keepalive_connections=MAX_IDLE_CONNECTIONS, keepalive_expiry=IDLE_SECONDS
        ),
    )
