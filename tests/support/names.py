"""Stands in for DNS, so that no outside name is ever looked up."""

import socket
import threading

import pytest


@pytest.fixture
def lookups(monkeypatch):
    """The names asked for. `interno.example.com` is loopback, `lento.example.com` hangs, and no other name exists."""
    asked, released, real = [], threading.Event(), socket.getaddrinfo

    def getaddrinfo(host, port, *args, **kwargs):
        asked.append(host)
        if host in ("localhost", "127.0.0.1", "interno.example.com"):
            return real("127.0.0.1", port, *args, **kwargs)
        if host == "lento.example.com":
            released.wait()
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield asked
    released.set()
