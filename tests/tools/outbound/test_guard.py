import socket
import threading
from datetime import UTC, datetime

import pytest
import trustme

from tests.support.endpoint import Endpoint, authority, ca_file
from tests.tools.outbound.calls import call, failure, loopback
from tools.outbound import Client, Failure

# Never dialled: the `routes` fixture takes the place of the network.
PUBLIC, OTHER_PUBLIC = "11.0.0.1", "11.0.0.2"
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def answering(*answers):
    remaining = list(answers)
    return Client(ca_file=ca_file(), resolver=lambda host, port: remaining.pop(0))


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "2130706433", "127.1", "shop.example.com"])
def test_loopback_is_blocked_by_any_name(endpoint, host):
    error = failure(Client(ca_file=ca_file(), resolver=loopback), f"https://{host}:{endpoint.port}/", "POST")
    assert (error.kind, error.maybe_delivered) == (Failure.BLOCKED, False)
    assert "127.0.0.1" not in error.message
    assert endpoint.connections == 0


@pytest.mark.parametrize("answer", [[PUBLIC, "127.0.0.1"], ["127.0.0.1", PUBLIC], [PUBLIC, "::ffff:127.0.0.1"]])
def test_one_private_address_blocks_the_call(routes, answer):
    assert failure(answering(answer), "https://shop.example.com/").kind is Failure.BLOCKED
    assert routes.dialled == []


def test_rebinding_is_blocked_even_with_a_connection_open(endpoint, routes):
    routes[PUBLIC] = endpoint
    client = answering([PUBLIC], ["127.0.0.1"])
    assert call(client, "https://Shop.Example.com.:443").status == 200
    assert failure(client, "https://shop.example.com/").kind is Failure.BLOCKED
    assert routes.dialled == [PUBLIC]
    assert [received.headers["Host"] for received in endpoint.requests] == ["shop.example.com"]


def test_a_connection_is_reused_only_while_the_name_still_leads_to_it(endpoint, routes):
    routes[PUBLIC] = routes[OTHER_PUBLIC] = endpoint
    client = answering([PUBLIC], [OTHER_PUBLIC, PUBLIC], [OTHER_PUBLIC])
    for _ in range(3):
        call(client, "https://shop.example.com/")
    assert routes.dialled == [PUBLIC, OTHER_PUBLIC]


@pytest.mark.parametrize("trouble", [ConnectionRefusedError, TimeoutError])
def test_the_next_address_is_tried_after_a_connect_error(endpoint, routes, trouble):
    routes.update({PUBLIC: trouble, OTHER_PUBLIC: endpoint})
    call(answering([PUBLIC, OTHER_PUBLIC]), "https://shop.example.com/", "POST")
    assert routes.dialled == [PUBLIC, OTHER_PUBLIC]
    assert len(endpoint.requests) == 1


def test_no_address_accepts(routes):
    error = failure(answering([PUBLIC, OTHER_PUBLIC]), "https://shop.example.com/")
    assert (error.kind, error.maybe_delivered) == (Failure.CONNECTION, False)
    assert routes.dialled == [PUBLIC, OTHER_PUBLIC]


@pytest.mark.parametrize(
    "url",
    [
        "http://{}/",
        "https://user:pass@{}/",
        "https://{}\\@a.example.com/",
        "https://{}/a b",
        "https://{}/a\r\nX: 1",
        "https://{}/\n",
        "https://{}/ñ",
        "https://localhost:99999/",
        "{}",
    ],
)
def test_an_exempt_host_still_needs_a_clean_https_url(outbound, endpoint, url):
    assert failure(outbound, url.format(endpoint.host_port)).kind is Failure.BLOCKED
    assert endpoint.connections == 0


def test_an_exempt_ip_address_needs_no_look_up(endpoint):
    client = Client(allow=[f"127.0.0.1:{endpoint.port}"], ca_file=ca_file(), resolver=lambda host, port: [])
    assert call(client, f"https://127.0.0.1:{endpoint.port}/").status == 200


def test_the_default_resolver_is_getaddrinfo_at_call_time(endpoint, monkeypatch):
    client = Client(allow=[f"shop.example.test:{endpoint.port}"], ca_file=ca_file())

    def getaddrinfo(host, port, **options):
        if host != "shop.example.test":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    assert call(client, f"https://shop.example.test:{endpoint.port}/").status == 200
    error = failure(client, "https://missing.example.test/")
    assert (error.kind, error.maybe_delivered) == (Failure.DNS, False)


@pytest.mark.parametrize(
    "issue",
    [
        lambda: trustme.CA().issue_cert("localhost"),
        lambda: authority().issue_cert("other.example.com", "127.0.0.1"),
        lambda: authority().issue_cert("localhost", not_before=LONG_AGO, not_after=LONG_AGO.replace(year=2021)),
    ],
    ids=["untrusted", "another name", "expired"],
)
def test_a_bad_certificate_sends_nothing(issue):
    with Endpoint(certificate=issue()) as endpoint:
        client = Client(allow=[endpoint.host_port], ca_file=ca_file(), resolver=loopback)
        error = failure(client, endpoint.url(), "POST")
    assert (error.kind, error.maybe_delivered) == (Failure.TLS, False)
    assert endpoint.requests == []


def test_a_server_that_speaks_no_tls():
    def answer_in_the_clear():
        with listener.accept()[0] as sock:
            sock.recv(4096)
            sock.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer_in_the_clear, daemon=True).start()
        host_port = f"127.0.0.1:{listener.getsockname()[1]}"
        assert failure(Client(allow=[host_port]), f"https://{host_port}/").kind is Failure.TLS
