"""A real HTTPS server on loopback that records what it receives and answers, or misbehaves, as told.

with Endpoint() as endpoint:
    endpoint.respond({"libre": "11:30"}, status=409)
    endpoint.handler = lambda received: Reply(received.json)
    endpoint.handler = hang_up  # or hang, drip_headers, drip_body, cut_body, raw(b"...")
"""

import atexit
import json
import socket
import ssl
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl

import trustme
from requests.structures import CaseInsensitiveDict

NAMES = ("localhost", "127.0.0.1", "*.example.com", "*.example.test")
DRIP_SECONDS = 0.02


@cache
def authority():
    return trustme.CA()


@cache
def ca_file():
    with tempfile.NamedTemporaryFile(prefix="endpoint-ca-", suffix=".pem", delete=False) as file:
        file.write(authority().cert_pem.bytes())
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return file.name


def certificate_without_its_chain():
    """Issued by an intermediate of the trusted authority, which the server does not send."""
    leaf = authority().create_child_ca().issue_cert(*NAMES)
    return trustme.LeafCert(leaf.private_key_pem.bytes(), leaf.cert_chain_pems[0].bytes(), [])


def server_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


@cache
def _default_context():
    return server_context(authority().issue_cert(*NAMES))


@dataclass(frozen=True)
class Received:
    method: str
    target: str  # As it came on the wire.
    path: str  # Still percent-encoded.
    query: dict[str, str]
    headers: Mapping[str, str]
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Reply:
    """A dict or list is sent as JSON, a str as UTF-8 text, and bytes as they are."""

    body: bytes | str | dict | list = b""
    status: int = 200
    headers: Mapping[str, str] | None = None
    delay: float = 0

    def encode(self, *, with_body=True):
        body, headers = self.body, CaseInsensitiveDict()
        if isinstance(body, dict | list):
            body = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
            headers["Content-Type"] = "application/json"
        elif isinstance(body, str):
            body = body.encode()
            headers["Content-Type"] = "text/plain; charset=utf-8"
        headers["Content-Length"] = str(len(body))
        headers.update(self.headers or {})
        lines = [f"HTTP/1.1 {self.status} Status", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        return "\r\n".join(lines).encode("latin-1") + (body if with_body and self.status not in (204, 304) else b"")


@dataclass(frozen=True)
class Takeover:
    """An answer that drives the TLS socket itself: `act(sock, released)`, where `released` is set on reset or close."""

    act: Callable[[ssl.SSLSocket, threading.Event], object]
    keep_open: bool = False


def raw(data, *, keep_open=False):
    """Make a handler that sends exactly these bytes."""
    return lambda received: Takeover(lambda sock, released: sock.sendall(data), keep_open)


def _drip_after(start):
    def act(sock, released):
        sock.sendall(start)
        while not released.wait(DRIP_SECONDS):
            sock.sendall(b"x")

    return Takeover(act)


def hang_up(received):
    return Takeover(lambda sock, released: None)


def hang(received):
    return Takeover(lambda sock, released: released.wait())


def drip_headers(received):
    return _drip_after(b"HTTP/1.1 200 OK\r\nX-Slow: ")


def drip_body(received):
    return _drip_after(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")


def cut_body(received):
    return Takeover(lambda sock, released: sock.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{"ok":'))


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        # `self.path` has its leading slashes merged.
        target = self.requestline.split()[1]
        path, _, query = target.partition("?")
        headers = CaseInsensitiveDict({name: ", ".join(self.headers.get_all(name)) for name in self.headers})
        body = self.rfile.read(int(headers.get("Content-Length", 0)))
        received = Received(self.command, target, path, dict(parse_qsl(query, keep_blank_values=True)), headers, body)
        handler, released = self.server._record(received)
        reply = handler(received)
        if isinstance(reply, Takeover):
            self.close_connection = not reply.keep_open
            reply.act(self.connection, released)
            return
        if reply.delay:
            released.wait(reply.delay)
        self.connection.sendall(reply.encode(with_body=self.command != "HEAD"))

    do_DELETE = do_GET = do_HEAD = do_OPTIONS = do_PATCH = do_POST = do_PUT = answer

    def log_message(self, format, *args):
        pass


class Endpoint:
    """Listens from the moment it is made. `certificate` is a trustme certificate to serve in place of the good one."""

    def __init__(self, port=0, *, certificate=None):
        self._context = server_context(certificate) if certificate else _default_context()
        self._listener = socket.create_server(("127.0.0.1", port), backlog=4096)
        self.port = self._listener.getsockname()[1]
        self.host_port = f"localhost:{self.port}"
        self._changed = threading.Condition()
        self._released = threading.Event()
        self._open = set()
        self._closed = False
        self.reset()
        self._acceptor = threading.Thread(target=self._accept, name="endpoint", daemon=True)
        self._acceptor.start()

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.close()

    def url(self, path="/"):
        return f"https://{self.host_port}{path}"

    def respond(self, body=b"", status=200, headers=None, delay=0):
        """Set the standing answer, in place of any handler."""
        reply = Reply(body, status, headers, delay)
        self.handler = lambda received: reply

    def reset(self):
        """Forget what was received, go back to `{"ok":true}` and end hanging, dripping and delayed answers.

        Idle connections stay open, as a real server's would; `drop_connections` closes them.
        """
        with self._changed:
            self._released.set()
            self._released = threading.Event()
            self.requests = []
            self.connections = 0
            self.respond({"ok": True})

    def wait_for(self, count, timeout=5):
        """Return the requests once there are at least `count`, or fail."""
        with self._changed:
            if not self._changed.wait_for(lambda: len(self.requests) >= count, timeout):
                raise AssertionError(f"Expected {count} requests within {timeout} s, received {len(self.requests)}")
            return list(self.requests)

    def wait_for_open_connections(self, at_most, timeout=5):
        with self._changed:
            if not self._changed.wait_for(lambda: len(self._open) <= at_most, timeout):
                raise AssertionError(f"Expected at most {at_most} open connections, found {len(self._open)}")

    def drop_connections(self):
        """Close every connection with no TLS goodbye."""
        with self._changed:
            for sock in self._open:
                with suppress(OSError):
                    # SSLSocket.shutdown would take the TLS state from under the thread that is reading.
                    socket.socket.shutdown(sock, socket.SHUT_RDWR)

    def close(self):
        if self._closed:
            return
        self._closed = True
        # Closing a listener does not wake a thread in accept() on every system; a connection does.
        with suppress(OSError), socket.socket() as waker:
            waker.connect(("127.0.0.1", self.port))
        self._acceptor.join()
        self._listener.close()
        self.drop_connections()
        self._released.set()

    def _record(self, received):
        with self._changed:
            self.requests.append(received)
            self._changed.notify_all()
            return self.handler, self._released

    def _accept(self):
        while not self._closed:
            with suppress(OSError):
                plain, address = self._listener.accept()
                with plain:
                    if self._closed:
                        return
                    with self._changed:
                        self.connections += 1
                        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        sock = self._context.wrap_socket(plain, server_side=True, do_handshake_on_connect=False)
                        self._open.add(sock)
                threading.Thread(target=self._serve, args=(sock, address), name="endpoint", daemon=True).start()

    def _serve(self, sock, address):
        try:
            with suppress(OSError):
                sock.do_handshake()
                _Exchange(sock, address, self)
        finally:
            with self._changed:
                self._open.discard(sock)
                sock.close()
                self._changed.notify_all()
