import logging
import traceback

import pytest

from tests.support.endpoint import Endpoint, hang_up, raw
from tests.tools.outbound.calls import call, failure
from tools.outbound import Failure, Request


@pytest.mark.parametrize(
    "target", ["/pedidos/A%2F12%233", "/a%2fb/%2E%2e/%7E", "/a/../b/./", "//a//b", "/?f[a]={1}|^&p=100%&q=a+b", "/x?"]
)
def test_the_target_reaches_the_wire_byte_for_byte(outbound, endpoint, target):
    call(outbound, endpoint.url(target))
    assert endpoint.requests[0].target == target


@pytest.mark.parametrize(("written", "sent"), [("", "/"), ("?a=1", "/?a=1"), ("/a#top", "/a")])
def test_a_missing_path_and_a_fragment(outbound, endpoint, written, sent):
    call(outbound, endpoint.url(written))
    assert endpoint.requests[0].target == sent


def test_only_the_given_headers_and_ours_are_sent(outbound, endpoint):
    call(outbound, endpoint.url(), "POST", headers={"X-Key": "k"}, body=b'{"a":1}')
    assert endpoint.requests[0].json == {"a": 1}
    assert dict(endpoint.requests[0].headers) == {
        "Host": endpoint.host_port,
        "User-Agent": "PuenteStudio/1",
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
        "X-Key": "k",
        "Content-Length": "7",
    }


def test_defaults_can_be_replaced_but_framing_cannot(outbound, endpoint):
    given = {
        "user-agent": "Tienda",
        "accept": "text/csv",
        "host": "x",
        "Content-Length": "9",
        "Accept-Encoding": "br",
        "Transfer-Encoding": "chunked",
    }
    call(outbound, endpoint.url(), "POST", headers=given)
    assert endpoint.requests[0].headers == {
        "Host": endpoint.host_port,
        "User-Agent": "Tienda",
        "Accept": "text/csv",
        "Accept-Encoding": "gzip",
        "Content-Length": "0",
    }


def test_a_header_value_is_sent_as_utf8(outbound, endpoint):
    call(outbound, endpoint.url(), headers={"X-Sede": "Ñuñoa €1"})
    assert endpoint.requests[0].headers["X-Sede"].encode("latin-1") == "Ñuñoa €1".encode()


@pytest.mark.parametrize(
    "headers", [{"A": "x\r\nB: 1"}, {"A": "x\n"}, {"A": "\0"}, {"A": "\ud800"}, {"A:": "x"}, {"": ""}]
)
def test_a_header_that_would_break_the_request_sends_nothing(outbound, endpoint, headers):
    assert failure(outbound, endpoint.url(), headers=headers).kind is Failure.BLOCKED
    assert endpoint.connections == 0


def test_no_cookie_netrc_or_proxy_reaches_a_call(outbound, endpoint, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine localhost login host password hosts-secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    endpoint.respond(headers={"Set-Cookie": "session=first-tenant; Path=/"})
    with Endpoint() as proxy:
        for name in ("https_proxy", "all_proxy", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        call(outbound, endpoint.url(), headers={"Authorization": "Bearer mine"})
        call(outbound, endpoint.url())
    first, second = endpoint.requests
    assert first.headers["Authorization"] == "Bearer mine"
    assert "Cookie" not in second.headers
    assert "Authorization" not in second.headers
    assert proxy.connections == 0


def test_a_credential_reaches_no_log_repr_or_traceback(outbound, endpoint, caplog):
    caplog.set_level(logging.DEBUG)
    secret = "s3cret"
    url, headers = endpoint.url(f"/{secret}?key={secret}"), {"Authorization": secret}
    endpoint.handler = raw(f"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nA: {secret}\r\nbroken {secret}\r\n\r\n".encode())
    response = call(outbound, url, headers=headers)
    endpoint.handler = hang_up
    error = failure(outbound, url, headers=headers)
    logging.getLogger("urllib3.connectionpool").debug("from another library")
    shown = [caplog.text, repr(Request("GET", url, headers, secret.encode())), repr(response), repr(error)]
    assert secret not in "".join([*shown, *traceback.format_exception(error)])
    assert "from another library" in caplog.text
