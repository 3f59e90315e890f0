"""A loopback relay in front of PostgreSQL that makes a fault land on one chosen statement."""

import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field

# A prepared statement's text goes once, in a Parse message. Each Bind then runs it by name.
_PARSE = re.compile(rb"P.{4}(_pg3_\d+)\0([^\0]*)\0", re.DOTALL)
_BIND = re.compile(rb"B.{4}\0(_pg3_\d+)\0", re.DOTALL)


@dataclass
class Trap:
    """`action` is "lose the statement" or "lose the answer". Either ends the connection."""

    markers: tuple[bytes, ...]
    action: str
    at_commit: bool
    sprung: threading.Event = field(default_factory=threading.Event)


class Relay:
    def __init__(self, target_port):
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._lock = threading.Lock()
        self._traps = []

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        _close(self._listener)

    def trap(self, action, *markers, at_commit=False):
        """Act once, on the next statement that has every marker, or on the commit of its transaction."""
        self._traps.append(Trap(tuple(marker.encode() for marker in markers), action, at_commit))
        return self._traps[-1]

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._forward_statements, args=[client], daemon=True).start()

    def _forward_statements(self, client):
        deaf, trap, prepared = threading.Event(), None, {}
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            for sock in (client, server):
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_forward_answers, args=[server, client, deaf], daemon=True).start()
            try:
                while data := client.recv(65536):
                    if parse := _PARSE.search(data):
                        prepared[parse[1]] = parse[2]
                    else:
                        bind = _BIND.search(data)
                        trap = trap or self._take_trap(prepared[bind[1]] + data if bind else data)
                    if trap and (not trap.at_commit or b"COMMIT" in data):
                        trap.sprung.set()
                        if trap.action == "lose the statement":
                            return
                        deaf.set()
                    server.sendall(data)
            finally:
                server.shutdown(socket.SHUT_RDWR)

    def _take_trap(self, data):
        with self._lock:
            if self._traps and all(marker in data for marker in self._traps[0].markers):
                return self._traps.pop(0)
        return None


def _forward_answers(server, client, deaf):
    with suppress(OSError):
        while (data := server.recv(65536)) and not deaf.is_set():
            client.sendall(data)
    with suppress(OSError):
        client.shutdown(socket.SHUT_RDWR)


def _close(listener):
    with suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)
    listener.close()
