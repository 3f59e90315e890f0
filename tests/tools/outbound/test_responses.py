import gzip
import random
import socket
import struct
import tracemalloc

import pytest

from tests.support.endpoint import Takeover, cut_body, raw
from tests.tools.outbound.calls import call, failure
from tools.outbound import MAX_RESPONSE_BYTES, Failure, Response

GZIP = {"Content-Encoding": "gzip"}
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def test_any_status_is_an_answer(outbound, endpoint):
    endpoint.respond({"libre": "11:30"}, status=503, headers={"Retry-After": "0"})
    response = call(outbound, endpoint.url())
    assert (response.status, response.text, response.truncated) == (503, '{"libre":"11:30"}', False)
    assert response.headers["retry-after"] == "0"
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_returned_and_its_body_bounded(outbound, endpoint, status):
    endpoint.respond(b"x" * 2 * MAX_RESPONSE_BYTES, status=status, headers={"Location": "/next"})
    response = call(outbound, endpoint.url())
    assert (response.status, response.headers["Location"], response.truncated) == (status, "/next", True)
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("size", [0, MAX_RESPONSE_BYTES, MAX_RESPONSE_BYTES + 1, 5 * MAX_RESPONSE_BYTES])
def test_reading_stops_at_the_limit(outbound, endpoint, size, compressed):
    body = random.Random(0).randbytes(size)
    endpoint.respond(gzip.compress(body, 1) if compressed else body, headers=GZIP if compressed else None)
    response = call(outbound, endpoint.url())
    assert (response.body, response.truncated) == (body[:MAX_RESPONSE_BYTES], size > MAX_RESPONSE_BYTES)
    endpoint.respond("next")
    assert call(outbound, endpoint.url(), "POST").text == "next"


def test_a_gzip_bomb_is_not_expanded(outbound, endpoint):
    endpoint.respond(gzip.compress(bytes(20 * MAX_RESPONSE_BYTES)) * 10, headers=GZIP)
    tracemalloc.start()
    try:
        response = call(outbound, endpoint.url())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (len(response.body), response.truncated) == (MAX_RESPONSE_BYTES, True)
    assert peak < 10 * MAX_RESPONSE_BYTES


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("GZIP", gzip.compress(b"ho") + gzip.compress(b"la")),
        ("x-gzip", gzip.compress(b"hola")),
        ("identity", b"hola"),
        ("utf-8", b"hola"),
    ],
    ids=["two members", "x-gzip", "identity", "a slip"],
)
def test_content_encodings(outbound, endpoint, coding, body):
    endpoint.respond(body, headers={"Content-Encoding": coding})
    assert call(outbound, endpoint.url()).body == b"hola"


@pytest.mark.parametrize(
    ("coding", "body"),
    [("gzip", gzip.compress(b"hola" * 99)[:-9]), ("gzip", b"hola"), ("br", b"hola"), ("gzip, gzip", b"hola")],
    ids=["cut", "not gzip", "not asked for", "twice"],
)
def test_a_body_that_cannot_be_decompressed_is_an_error(outbound, endpoint, coding, body):
    endpoint.respond(body, headers={"Content-Encoding": coding})
    error = failure(outbound, endpoint.url())
    assert (error.kind, error.maybe_delivered) == (Failure.CONNECTION, True)


@pytest.mark.parametrize(
    "answer",
    [
        CHUNKED + b"2\r\nho\r\n2\r\nla\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nhola",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nhola",
    ],
    ids=["chunked", "ended by closing", "after an interim answer"],
)
def test_framings(outbound, endpoint, answer):
    endpoint.handler = raw(answer)
    response = call(outbound, endpoint.url())
    assert (response.status, response.body) == (200, b"hola")


def reset_in_a_body_of_unstated_length(received):
    def act(sock, released):
        sock.sendall(b"HTTP/1.0 200 OK\r\n\r\nho")
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    return Takeover(act)


def endless_negative_chunk(received):
    def act(sock, released):
        sock.sendall(CHUNKED + b"-1\r\n")
        while not released.is_set():
            sock.sendall(bytes(65536))

    return Takeover(act)


@pytest.mark.parametrize(
    "handler",
    [
        cut_body,
        reset_in_a_body_of_unstated_length,
        endless_negative_chunk,
        pytest.param(raw(CHUNKED + b"2\r\nho\r\n"), id="no last chunk"),
        pytest.param(raw(CHUNKED + b"9\r\nho"), id="half a chunk"),
        pytest.param(raw(CHUNKED + b"-5\r\nho"), id="negative chunk"),
        pytest.param(raw(b"HTTP/1.1 200 OK\r\nContent-Ty"), id="half the headers"),
        pytest.param(raw(b"HTTP/1.1 200 OK\r\nContent-Length: 1, 2\r\n\r\nho"), id="two lengths"),
        pytest.param(raw(b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 500 + b"\r\n"), id="too many headers"),
        pytest.param(raw(b"hola\r\n"), id="not HTTP"),
    ],
)
def test_a_cut_or_broken_answer_is_an_error(outbound, endpoint, handler):
    call(outbound, endpoint.url())
    endpoint.handler = handler
    error = failure(outbound, endpoint.url())
    assert (error.kind, error.maybe_delivered) == (Failure.CONNECTION, True)
    assert len(endpoint.requests) == 2


PROLOG = '<?xml version="1.0" encoding="ISO-8859-1"?>'


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/plain", "año".encode(), "año"),
        ("text/plain; charset=ISO-8859-1", b"a\xf1o", "año"),
        ('text/html;Charset="windows-1252"; x=y', b"\x805", "€5"),
        ("application/json; charset=utf-16", "año".encode("utf-16"), "año"),
        ("text/xml", PROLOG.encode() + b"C\xf3rdoba", PROLOG + "Córdoba"),
        ("text/xml; charset=utf-8", (PROLOG + "Córdoba").encode(), PROLOG + "Córdoba"),
        ("text/html", b"<meta charset=latin1>\x805", "<meta charset=latin1>€5"),
        ("text/csv", "año".encode("utf-16"), "año"),
        ("application/json", "\ufeff[1]".encode(), "[1]"),
        ("application/json", '["<meta charset=latin1>ñ"]'.encode(), '["<meta charset=latin1>ñ"]'),
        ("application/json", b"a\xf1o\x00", "a\ufffdo\x00"),
        *(
            (f"text/plain; charset={name}", "+2AA-\\ud800ñ".encode(), "+2AA-\\ud800ñ")
            for name in ("", "utf8mb4", "zlib", "rot13", "undefined", "idna", "punycode", "unicode_escape", "utf7")
        ),
    ],
)
def test_a_body_is_decoded_by_the_charset_that_it_names(content_type, body, text):
    assert Response(200, {"content-type": content_type}, body, False).text == text
