"""The sample shop's API: real HTTPS on loopback, with a certificate authority made for this run."""

import hmac
import json
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

import trustme

from studio.demo.orders import Answer, Orders

HOST = "127.0.0.1"
LOOK_UP_PATH = "/pedidos"
RESCHEDULE_PATH = "/pedidos/reprogramar"
MAX_BODY_BYTES = 100_000


def origin(port: int) -> str:
    return f"https://{HOST}:{port}"


class Shop(threading.Thread):
    """Listens on `port`, or on a free one if that is taken. `report` gets a line for each request."""

    def __init__(self, *, port: int, token: str, report: Callable[[str], object]) -> None:
        super().__init__(name="shop", daemon=True)
        try:
            self._server = _Server(port, token, report)
        except OSError:
            self._server = _Server(0, token, report)
        self.port = self._server.server_address[1]
        authority = trustme.CA(organization_name="Puente Studio demo")
        self.ca_pem = authority.cert_pem.bytes()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(HOST).configure_cert(context)
        # The handshake then happens on the connection's own thread.
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)

    def run(self) -> None:
        with self._server:
            self._server.serve_forever(poll_interval=0.2)

    def stop(self) -> None:
        self._server.shutdown()
        self.join()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, token: str, report: Callable[[str], object]) -> None:
        super().__init__((HOST, port), _Handler)
        self.token = token
        self.report = report
        self.orders = Orders()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def respond(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if length.isdecimal() and int(length) <= MAX_BODY_BYTES:
            body = self.rfile.read(int(length)).decode(errors="replace")
            status, answer = self._answer(body)
        else:
            body, self.close_connection = "", True
            status, answer = 413, {"error": f"El cuerpo admite hasta {MAX_BODY_BYTES} bytes."}
        self._report(body, status)
        payload = json.dumps(answer, ensure_ascii=False).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = respond

    def log_message(self, format: str, *args: Any) -> None:
        """`_report` stands in for the stock line."""

    def _answer(self, body: str) -> Answer:
        if not hmac.compare_digest(
            self.headers.get("Authorization", "").encode(), f"Bearer {self.server.token}".encode()
        ):
            return 401, {"error": "Falta el token o no es válido."}
        path, _, query = self.path.partition("?")
        if (self.command, path) == ("GET", LOOK_UP_PATH):
            return self.server.orders.look_up(dict(parse_qsl(query)))
        if (self.command, path) == ("POST", RESCHEDULE_PATH):
            with suppress(ValueError):
                if isinstance(arguments := json.loads(body), dict):
                    return self.server.orders.reschedule(arguments)
            return 400, {"error": "El cuerpo debe ser un objeto JSON."}
        return 404, {"error": f"La tienda responde a GET {LOOK_UP_PATH} y POST {RESCHEDULE_PATH}."}

    def _report(self, body: str, status: int) -> None:
        metadata = self.headers.get("X-Tool-Metadata")
        parts = [self.command, self.path, "->", str(status), metadata and f"X-Tool-Metadata: {metadata}", body]
        line = " ".join(filter(None, parts)).replace(self.server.token, "********")
        # A customer's text must not drive the terminal.
        self.server.report("".join(char if char.isprintable() else ascii(char)[1:-1] for char in line))
