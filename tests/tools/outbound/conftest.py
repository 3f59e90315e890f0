import socket
from contextlib import closing

import pytest

from tests.support.endpoint import Endpoint, ca_file
from tests.tools.outbound.calls import loopback
from tools.outbound import Client


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def outbound(endpoint):
    with closing(Client(allow=[endpoint.host_port], ca_file=ca_file(), resolver=loopback)) as client:
        yield client


@pytest.fixture
def routes(monkeypatch, endpoint):
    """Stands in for the network, so that no address is really dialled: each leads to the endpoint or raises."""

    class Routes(dict):
        dialled = []

    table, connect = Routes(), socket.socket.connect

    def routed(sock, address):
        table.dialled.append(address[0])
        route = table.get(address[0], ConnectionRefusedError)
        if route is not endpoint:
            raise route
        connect(sock, ("127.0.0.1", endpoint.port))

    monkeypatch.setattr(socket.socket, "connect", routed)
    table["127.0.0.1"] = endpoint
    return table
