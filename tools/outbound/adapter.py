"""Keep-alive pools of pinned connections. There is no Session, so no cookies, `.netrc`, proxies or redirects."""

import logging
import ssl
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPSConnectionPool

from tools.outbound.connection import DeadlineSocket, PinnedConnection, current_attempt

# These bound what is kept between calls. A call that finds no idle connection opens one and never waits for the pool.
MAX_POOLS = 32
MAX_IDLE_PER_POOL = 16


def _is_outside_a_call(record: logging.LogRecord) -> bool:
    return current_attempt.get(None) is None


# urllib3 quotes headers that it cannot parse, and an endpoint may echo a credential there.
for _module in ("connection", "connectionpool", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_module}").addFilter(_is_outside_a_call)


class _PinnedPool(HTTPSConnectionPool):
    ConnectionCls = PinnedConnection  # type: ignore[assignment]


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.hostname_checks_common_name = False
    # Many servers end a body of unstated length with a plain TCP close. A reset still counts as a cut.
    context.options |= getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
    context.sslsocket_class = DeadlineSocket
    context.set_alpn_protocols(["http/1.1"])
    context.load_verify_locations(requests.utils.DEFAULT_CA_BUNDLE_PATH)
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


class PinnedAdapter(HTTPAdapter):
    """Sends to the current attempt's host and target, whatever URL the prepared request holds."""

    def __init__(self, ca_file: str | None) -> None:
        super().__init__(pool_connections=MAX_POOLS, pool_maxsize=MAX_IDLE_PER_POOL, max_retries=0, pool_block=False)
        self.poolmanager.pool_classes_by_scheme = {"https": _PinnedPool}
        self.poolmanager.connection_pool_kw["ssl_context"] = _tls_context(ca_file)

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        attempt = current_attempt.get()
        return self.poolmanager.connection_from_host(attempt.host, attempt.port, "https")

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The shared context already holds the authorities."""

    def request_url(self, *args: Any, **kwargs: Any) -> str:
        return "/"

    def build_response(self, req: requests.PreparedRequest, resp: Any) -> requests.Response:
        """Unlike the stock method, parses no cookies."""
        response = requests.Response()
        response.raw = resp
        return response

    def close(self) -> None:
        # urllib3 leaves this to the garbage collector, and a kept exception keeps its pool alive.
        pools = self.poolmanager.pools
        for key in pools.keys():  # noqa: SIM118 (the container refuses plain iteration)
            if pool := pools.pop(key, None):
                pool.close()
