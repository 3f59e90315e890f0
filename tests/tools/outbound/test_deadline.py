"""Each peer here would hold the call for ever, so returning at all shows that the deadline held."""

import socket
import threading
import time

import pytest

from tests.support.endpoint import Takeover, ca_file, drip_body, drip_headers, hang
from tests.tools.outbound.calls import call, failure
from tools.outbound import Client, Failure, dns

SECONDS = 0.3
# For a request that must get out before its deadline, even on a busy machine.
SECONDS_TO_SEND = 2


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("handler", [hang, drip_headers, drip_body])
def test_a_slow_answer_times_out_and_may_have_been_delivered(outbound, endpoint, handler, method):
    call(outbound, endpoint.url())
    endpoint.handler = handler
    error = failure(outbound, endpoint.url(), method, seconds=SECONDS_TO_SEND)
    assert (error.kind, error.maybe_delivered) == (Failure.TIMEOUT, True)
    assert len(endpoint.wait_for(2)) == 2


def test_a_peer_that_never_reads(outbound, endpoint):
    def answer_and_stop_reading(sock, released):
        sock.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        released.wait()

    endpoint.handler = lambda received: Takeover(answer_and_stop_reading)
    call(outbound, endpoint.url())
    error = failure(outbound, endpoint.url(), "POST", body=bytes(32 * 1024 * 1024), seconds=SECONDS_TO_SEND)
    assert (error.kind, error.maybe_delivered) == (Failure.TIMEOUT, True)


def test_a_silent_handshake_and_then_a_full_backlog():
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener:
        host_port = f"127.0.0.1:{listener.getsockname()[1]}"
        client = Client(allow=[host_port])
        for _ in range(2):
            error = failure(client, f"https://{host_port}/", "POST", seconds=SECONDS)
            assert (error.kind, error.maybe_delivered) == (Failure.TIMEOUT, False)


def test_a_passed_deadline_sends_nothing_on_an_open_connection(outbound, endpoint):
    call(outbound, endpoint.url())
    error = failure(outbound, endpoint.url(), "POST", seconds=0)
    assert (error.kind, error.maybe_delivered) == (Failure.TIMEOUT, False)
    call(outbound, endpoint.url())
    assert [received.method for received in endpoint.requests] == ["GET", "GET"]


def test_a_reused_connection_forgets_the_last_deadline(outbound, endpoint):
    call(outbound, endpoint.url())
    call(outbound, endpoint.url(), seconds=SECONDS_TO_SEND)
    endpoint.respond("late", delay=SECONDS_TO_SEND + 0.05)
    assert call(outbound, endpoint.url()).text == "late"
    assert endpoint.connections == 1


def test_hanging_look_ups_time_out_and_starve_nobody(endpoint):
    released, asked = threading.Event(), []

    def resolver(host, port):
        asked.append(host)
        if host != "localhost":
            released.wait()
        return ["127.0.0.1"]

    client = Client(allow=[endpoint.host_port], ca_file=ca_file(), resolver=resolver)
    try:
        for number in [*range(64), 0, 0]:
            error = failure(client, f"https://slow{number}.example.test:{endpoint.port}/", seconds=0.003)
            assert (error.kind, error.maybe_delivered) == (Failure.TIMEOUT, False)
        assert call(client, endpoint.url()).status == 200
        assert len(asked) == len(set(asked))
    finally:
        released.set()


def test_look_up_threads_retire_and_come_back(monkeypatch):
    monkeypatch.setattr(dns, "_IDLE_THREAD_SECONDS", 0.01)
    threads = []
    lookups = dns.Lookups(lambda host, port: threads.append(threading.current_thread()) or ["127.0.0.1"])
    for _ in range(2):
        assert lookups.resolve("shop.example.test", 443, deadline=time.monotonic() + 20) == ["127.0.0.1"]
        threads[-1].join(20)
        assert not threads[-1].is_alive()
