"""A scripted model on loopback that speaks OpenAI Responses, Anthropic Messages and Chat Completions.

    with ModelServer() as server:
        server.script(call("consultar_pedido", {"numero": "1042"}), say("Ya salió."))

It answers 400 to a request that a real provider would refuse, without using up a step. It counts tokens and
keeps a prompt cache as the providers describe theirs: see `ModelRequest.tokens`.
"""

import contextlib
import email.policy
import json
import socket
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.model_formats import FORMATS, Refused, Tokens, count_tokens


@dataclass(frozen=True)
class Step:
    text: str = ""
    calls: tuple = ()
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    hang_seconds: float | None = None
    drip: str | None = None
    reports_usage: bool = True


def say(text, reports_usage=True):
    return Step(text=text, reports_usage=reports_usage)


def call(name, arguments=None):
    """`arguments` is a dict, or raw text. Anthropic's format has no raw text: what is not JSON arrives as a string."""
    return calls((name, arguments))


def calls(*pairs):
    return Step(calls=tuple((name, {} if arguments is None else arguments) for name, arguments in pairs))


def fail(status, body=None, headers=None):
    if body is None:
        body = {"type": "error", "error": {"type": "api_error", "message": f"Scripted failure {status}"}}
    return Step(status=status, body=body, headers=headers or {})


def raw(body, headers=None):
    """A 200 with exactly this body: JSON data, text or bytes."""
    return Step(body=body, headers=headers or {})


def hang(seconds):
    """Sends nothing for that long, then closes the connection."""
    return Step(hang_seconds=seconds)


def drip(part):
    """Sends the "headers" or the "body" of an answer a byte at a time, for some ten seconds."""
    return Step(text="gota " * 40, drip=part)


def repeat_last_result(request):
    return say("Resultado: " + request.results[-1] if request.ends_with_result else "Hola")


@dataclass
class ModelRequest:
    path: str
    headers: object
    json: dict
    client_port: int
    system: str = ""
    function_names: list = field(default_factory=list)
    results: list = field(default_factory=list)
    customer_texts: list = field(default_factory=list)
    sent_at: list = field(default_factory=list)
    photos: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    pieces: list = field(default_factory=list)
    """The prompt as JSON texts in the order that a provider reads it, without cache marks."""
    marks: list = field(default_factory=list)
    tokens: Tokens | None = None
    """What the answer reported. None after a scripted failure or a raw body."""
    calls_allowed: bool = True
    ends_with_result: bool = False
    refusal: str | None = None


@dataclass
class Upload:
    """A request for a transcription."""

    path: str
    headers: object
    model: str
    name: str
    content: bytes


class ModelServer:
    def __init__(self, tls=None):
        """Plain HTTP, unless given a server `SSLContext`."""
        self.requests = []
        self.uploads = []
        self._hearings = deque()
        self.default = repeat_last_result
        self._steps = deque()
        self._cache = set()
        self._lock = threading.Lock()
        self._released = threading.Event()
        self._http = _HttpServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self._http.connections = set()
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.origin = origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        self.openai_url = f"{origin}/openai/v1"
        self.anthropic_url = f"{origin}/anthropic"
        self.compatible_url = f"{origin}/compatible/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._released.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in self._http.connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def script(self, *steps):
        self._steps.extend(steps)

    def hear(self, *steps):
        """Script the transcriptions: `say`, `fail` or `raw`."""
        self._hearings.extend(steps)

    def reset(self):
        with self._lock:
            self._hearings.clear()
            self.uploads.clear()
            self._steps.clear()
            self._cache.clear()
            self.requests.clear()
            self.default = repeat_last_result
            released, self._released = self._released, threading.Event()
        released.set()

    def _transcription(self, path, headers, body):
        head = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
        form = email.message_from_bytes(head + body, policy=email.policy.HTTP)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.iter_parts()}
        file = parts["file"]
        upload = Upload(path, headers, parts["model"].get_content(), file.get_filename(), file.get_content())
        self.uploads.append(upload)
        if not upload.name.endswith((".flac", ".mp3", ".mp4", ".m4a", ".ogg", ".wav", ".webm")):
            return fail(400, {"error": {"type": "invalid_request_error", "message": "Unsupported file format"}})
        step = self._hearings.popleft() if self._hearings else say("Hola")
        step = step(upload) if callable(step) else step
        return raw({"text": step.text, "usage": {"type": "duration", "seconds": 7}}) if step.body is None else step

    def _step_for(self, request, wire):
        try:
            if wire is None:
                return fail(404, {"error": {"message": "Unknown path"}})
            wire.inspect(request)
        except (Refused, LookupError, TypeError) as error:
            request.refusal = repr(error)
            return fail(400, {"type": "error", "error": {"type": "invalid_request_error", "message": request.refusal}})
        finally:
            self.requests.append(request)
        with self._lock:
            step = self._steps.popleft() if self._steps else self.default
        return step(request) if callable(step) else step


class _HttpServer(ThreadingHTTPServer):
    request_queue_size = 2048
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            with contextlib.suppress(OSError):
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self):
        model = self.server.model
        released = model._released
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/v1/audio/transcriptions"):
            step = model._transcription(self.path, self.headers, body)
        else:
            request = ModelRequest(self.path, self.headers, json.loads(body), self.client_address[1])
            wire = FORMATS.get(urlsplit(self.path).path)
            step = model._step_for(request, wire)
        if step.hang_seconds is not None:
            released.wait(step.hang_seconds)
            self.close_connection = True
            return

        payload = step.body
        if payload is None:
            request.tokens = count_tokens(request, model._cache, f"{step.text}{step.calls}")
            payload = wire.answer(request, step.text, step.calls)
            if not step.reports_usage:
                del payload["usage"]
        if not isinstance(payload, bytes):
            payload = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(payload)} | step.headers
        lines = [f"HTTP/1.1 {step.status} Scripted", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        head = "\r\n".join(lines).encode()
        response = head + payload
        at_once = {None: len(response), "body": len(head), "headers": 0}[step.drip]
        self.wfile.write(response[:at_once])
        for position in range(at_once, len(response)):
            released.wait(0.02)
            self.wfile.write(response[position : position + 1])
