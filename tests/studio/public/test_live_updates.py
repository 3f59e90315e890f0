"""A page that is up to date waits on the server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from agents.conversations.models import Conversation
from agents.conversations.services import conversation_update, reply_post
from studio.runtime.server import WebServer
from tests.studio.operations.helpers import HOST, fetch
from tests.support.endpoint import ca_file
from tests.support.nginx import Nginx
from tests.support.processes import wait_until
from workspaces.actors import SYSTEM
from workspaces.background import wakeups


@pytest.fixture
def address(visitor, worker, monkeypatch):
    """Only an announcement can end its wait before the test gives up."""
    monkeypatch.setattr("studio.public.web_chat_messages._HOLD_SECONDS", (300, 300))
    visitor.post()
    worker.drain()
    return f"{visitor.path}?{urlencode(visitor.watching())}"


def waiting():
    return len(wakeups._in_event_loops)


def ask(url, address, visitor):
    connection = HTTPConnection(url.removeprefix("http://"), timeout=20)
    connection.request("GET", address, headers=visitor.headers)
    return connection


def test_a_persons_reply_ends_the_wait_behind_nginx(site, visitor, address, settings):
    settings.ALLOWED_HOSTS = [HOST, "testserver"]
    with Nginx(site.url) as nginx, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(fetch, nginx.url + address, headers={"Host": HOST, **visitor.headers}, verify=ca_file())
        wait_until(waiting)
        reply_post(conversation=Conversation.objects.get(), text="Hola, soy Luz.", actor=SYSTEM)

        assert answer.result().status_code in (200, 204)
    assert "soy Luz" in visitor.client.get(address).text


def test_waiting_pages_hold_no_thread_and_are_forgotten_when_they_leave(site, visitor, address):
    threads = threading.active_count()
    pages = [ask(site.url, address, visitor) for _ in range(30)]
    wait_until(lambda: waiting() == 30 and threading.active_count() < threads + 3)

    for page in pages[1:]:
        page.close()
    wait_until(lambda: waiting() == 1)

    conversation_update(conversation=Conversation.objects.get(), changes={"mode": "human"}, actor=SYSTEM)
    assert pages[0].getresponse().status in (200, 204)
    pages[0].close()


def test_a_server_that_stops_answers_the_waiting_pages(visitor, address):
    server = WebServer("127.0.0.1", 0, access_log=False)
    server.start()
    page = ask(server.url, address, visitor)
    wait_until(waiting)

    server.stop()

    answer = page.getresponse()
    assert (answer.status, answer.headers["X-Held"]) == (204, "1")
