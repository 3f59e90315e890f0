"""The shop's HTTPS endpoint and the scripted model, as a process: `far_side PEM_FILE ENDPOINT_PORT MODEL_PORT`."""

import json
import socket
import ssl
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httptools

from benchmarks import job

Json = dict[str, Any]

_lock = threading.Lock()
_counts: Counter[str] = Counter()


class _Request:
    def __init__(self) -> None:
        self.path = self.body = self.authorization = b""
        self.complete = False

    def on_url(self, url: bytes) -> None:
        self.path += url

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"authorization":
            self.authorization = value

    def on_body(self, body: bytes) -> None:
        self.body += body

    def on_message_complete(self) -> None:
        self.complete = True


def _shop(request: _Request) -> Json:
    job.check(request.authorization.decode(), job.AUTHORIZATION)
    with _lock:
        _counts["calls"] += 1
        _counts["in_flight"] += 1
        _counts["most_in_flight"] = max(_counts["most_in_flight"], _counts["in_flight"])
    if request.path == b"/lento":
        time.sleep(job.SLOW_SECONDS)
    with _lock:
        _counts["in_flight"] -= 1
    return job.order(json.loads(request.body)["numero"])


def _model(request: _Request) -> Json:
    """Chat Completions: calls the tool with the customer's last word, and then answers from its result."""
    if request.path == b"/counts":
        with _lock:
            counts = dict(_counts)
            _counts.clear()
        return counts
    asked = json.loads(request.body)
    last = asked["messages"][-1]
    message: Json = {"role": "assistant", "content": None}
    if last["role"] == "tool":
        message["content"] = job.reply(last["content"], sum(each["role"] == "user" for each in asked["messages"]))
    else:
        number = last["content"].split()[-1]
        function = {"name": asked["tools"][0]["function"]["name"], "arguments": json.dumps({"numero": number})}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    return {
        "id": f"chatcmpl-{job.new_number()}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": asked["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def _converse(plain: socket.socket, answer: Callable[[_Request], Json], tls: ssl.SSLContext | None) -> None:
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError), tls.wrap_socket(plain, server_side=True) if tls else plain as connection:
        while True:
            request = _Request()
            parser = httptools.HttpRequestParser(request)
            while not request.complete:
                if not (data := connection.recv(65536)):
                    return
                parser.feed_data(data)
            body = json.dumps(answer(request)).encode()
            head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)


def _accept(listener: socket.socket, answer: Callable[[_Request], Json], tls: ssl.SSLContext | None) -> None:
    while True:
        plain, _address = listener.accept()
        if tls:
            with _lock:
                _counts["connections"] += 1
        threading.Thread(target=_converse, args=(plain, answer, tls), daemon=True).start()


def main(pem_file: str, endpoint_port: str, model_port: str) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem_file)
    shop, model = (socket.create_server(("127.0.0.1", int(port)), backlog=4096) for port in (endpoint_port, model_port))
    threading.Thread(target=_accept, args=(shop, _shop, tls), daemon=True).start()
    print("Listening", flush=True)
    _accept(model, _model, None)


if __name__ == "__main__":
    main(*sys.argv[1:])
