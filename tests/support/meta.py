"""Fixtures for the stand-ins of WhatsApp and Instagram."""

import pytest

from tests.support.meta_server import InstagramServer, WhatsAppServer


@pytest.fixture(scope="session")
def _meta_servers():
    with WhatsAppServer() as whatsapp, InstagramServer() as instagram:
        yield whatsapp, instagram


def _installed(server, settings, request):
    if "endpoint" in request.fixturenames:
        # It replaces the list of exempt addresses.
        request.getfixturevalue("endpoint")
    server.reset()
    yield server.install(settings)
    assert server.mistakes == []


@pytest.fixture
def whatsapp(_meta_servers, settings, request):
    yield from _installed(_meta_servers[0], settings, request)


@pytest.fixture
def instagram(_meta_servers, settings, request):
    yield from _installed(_meta_servers[1], settings, request)
