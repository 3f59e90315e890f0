"""The web server, in a thread."""

import socket
import threading

import uvicorn
from django.conf import settings

from studio.runtime.supervisor import allow_open_files
from workspaces.background import wakeups

BACKLOG = 2048
OPEN_REQUESTS_GRACE_SECONDS = 30


class WebServer(threading.Thread):
    """Holds its port from the moment it is made, and raises OSError if it cannot."""

    def __init__(self, host: str, port: int, *, access_log: bool = True) -> None:
        super().__init__(name="web", daemon=True)
        is_ipv6 = ":" in host
        self._listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET, backlog=BACKLOG
        )
        # asyncio leaves Nagle's algorithm on for a socket made this way, which holds a response back for 40 ms.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if is_ipv6 else host)
        self.url = f"http://{self.host}:{self._listener.getsockname()[1]}"
        config = uvicorn.Config(
            "studio.asgi:application",
            access_log=access_log,
            backlog=BACKLOG,
            forwarded_allow_ips=settings.TRUSTED_PROXIES,
            lifespan="on",
            log_config=None,
            server_header=False,
            timeout_graceful_shutdown=OPEN_REQUESTS_GRACE_SECONDS,
            ws="none",
        )
        self._server = uvicorn.Server(config)

    def start(self) -> None:
        """Return once requests are being answered, or the server has failed."""
        super().start()
        while self.is_alive() and not self._server.started:
            self.join(0.01)

    def run(self) -> None:
        allow_open_files()
        with self._listener:
            self._server.run([self._listener])

    def stop(self) -> None:
        """Wait for open requests, then for the embedded worker's running tasks."""
        self._server.should_exit = True
        while self.is_alive():
            wakeups.wake_listeners()
            self.join(0.2)
