import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.endpoint import Reply, Takeover, ca_file, hang_up, raw
from tests.tools.outbound.calls import call, failure, loopback
from tools.outbound import Client, Failure
from tools.outbound.adapter import MAX_IDLE_PER_POOL, MAX_POOLS


@pytest.fixture
def no_garbage_collection():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize(("status", "body"), [(200, "hola"), (200, ""), (204, ""), (500, "no")])
def test_calls_share_a_connection(outbound, endpoint, status, body):
    endpoint.respond(body, status)
    assert [call(outbound, endpoint.url(), method).text for method in ("GET", "POST", "GET")] == [body] * 3
    assert endpoint.connections == 1


def test_a_connection_dropped_while_idle_does_not_fail_a_write(outbound, endpoint):
    call(outbound, endpoint.url())
    endpoint.drop_connections()
    assert call(outbound, endpoint.url(), "POST").status == 200
    assert (len(endpoint.requests), endpoint.connections) == (2, 2)


def test_nor_does_a_tls13_close_notify(outbound, endpoint):
    idle, notified, versions = threading.Event(), threading.Event(), []

    def answer_then_say_goodbye(sock, released):
        versions.append(sock.version())
        sock.sendall(Reply("first").encode())
        idle.wait()
        sock.setblocking(False)
        with suppress(OSError):
            sock.unwrap()
        notified.set()
        released.wait()

    endpoint.handler = lambda received: Takeover(answer_then_say_goodbye)
    call(outbound, endpoint.url())
    idle.set()
    notified.wait()
    endpoint.respond("second")
    assert call(outbound, endpoint.url(), "POST").text == "second"
    assert versions == ["TLSv1.3"]


def test_a_write_avoids_a_long_idle_connection(outbound, endpoint, monkeypatch):
    monkeypatch.setattr("tools.outbound.client.MAX_IDLE_SECONDS_FOR_WRITE", 0)
    for method, connections in [("GET", 1), ("GET", 1), ("POST", 2)]:
        call(outbound, endpoint.url(), method)
        assert endpoint.connections == connections


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_a_write_is_never_sent_again(outbound, endpoint, method):
    call(outbound, endpoint.url())
    endpoint.handler = hang_up
    error = failure(outbound, endpoint.url(), method, body=b"{}")
    assert (error.kind, error.maybe_delivered) == (Failure.CONNECTION, True)
    assert [received.method for received in endpoint.requests] == ["GET", method]


def test_a_get_is_retried_when_a_reused_connection_dies(outbound, endpoint):
    call(outbound, endpoint.url())
    endpoint.handler = lambda received: hang_up(received) if len(endpoint.requests) == 2 else Reply("again")
    assert call(outbound, endpoint.url()).text == "again"


def test_a_get_is_retried_once_and_never_after_a_fresh_connection(outbound, endpoint):
    call(outbound, endpoint.url())
    endpoint.handler = hang_up
    for requests_so_far in (3, 4):
        assert failure(outbound, endpoint.url()).kind is Failure.CONNECTION
        assert len(endpoint.requests) == requests_so_far


def test_surplus_bytes_are_not_the_next_callers_answer(outbound, endpoint):
    # The first answer fills the read buffer exactly, which leaves the second inside the TLS layer.
    first = next(data for size in range(8000, 8192) if len(data := Reply(bytes(size)).encode()) == 8192)
    endpoint.handler = raw(first + Reply("someone else's").encode(), keep_open=True)
    call(outbound, endpoint.url())
    endpoint.respond("mine")
    assert call(outbound, endpoint.url()).text == "mine"


def test_many_calls_wait_at_once_and_few_connections_stay(outbound, endpoint):
    count = 4 * MAX_IDLE_PER_POOL
    everyone = threading.Barrier(count, timeout=20)

    def echo_once_all_are_waiting(received):
        everyone.wait()
        return Reply(received.path)

    endpoint.handler = echo_once_all_are_waiting
    paths = [f"/{number}" for number in range(count)]
    with ThreadPoolExecutor(count) as threads:
        assert list(threads.map(lambda path: call(outbound, endpoint.url(path), "POST").text, paths)) == paths
    endpoint.wait_for_open_connections(at_most=MAX_IDLE_PER_POOL)


def test_pools_are_bounded_and_close_empties_them(endpoint, no_garbage_collection):
    hosts = [f"shop{number}.example.test:{endpoint.port}" for number in range(MAX_POOLS + 5)]
    client = Client(allow=hosts, ca_file=ca_file(), resolver=loopback)
    for host in hosts:
        call(client, f"https://{host}/")
    assert endpoint.connections == len(hosts)
    endpoint.wait_for_open_connections(at_most=MAX_POOLS)
    client.close()
    endpoint.wait_for_open_connections(at_most=0)


def test_close_does_not_wait_for_a_kept_error(outbound, endpoint):
    endpoint.handler = hang_up
    kept = failure(outbound, endpoint.url())
    endpoint.reset()
    call(outbound, endpoint.url())
    outbound.close()
    endpoint.wait_for_open_connections(at_most=0)
    assert kept.kind is Failure.CONNECTION
