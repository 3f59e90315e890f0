import json
from unittest.mock import ANY

import pytest

from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.call_rows import log_turn
from tests.tools.helpers import (
    ANY_ARGUMENTS,
    added_headers,
    arguments_in,
    call_now,
    error_of,
    metadata_of,
    rows,
)


def test_a_post_is_the_arguments_and_the_metadata(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url("/pedidos"), headers={"Authorization": "Bearer abcd"})
    call_now(tool, {"numero": "ñ"}, make_contact(workspace))
    [request] = endpoint.requests
    assert (request.method, request.target) == ("POST", "/pedidos")
    assert request.json == {"numero": "ñ", "_metadata": metadata_of(tool)}
    assert added_headers(request) == {
        "Authorization": "Bearer abcd",
        "Content-Type": "application/json",
        "Idempotency-Key": ANY,
    }


def test_a_get_is_the_query_and_the_metadata_header(workspace, endpoint):
    url = endpoint.url("/buscar?tienda=1&v=a%20b")
    tool = make_tool(workspace, url, name="Catálogo Ñandú 🧉", method="GET", jsonSchema=ANY_ARGUMENTS)
    call_now(tool, {"q": "ñ &=+#", "o": {"a": 1}, "l": [1, "x"], "si": True, "no": False, "nada": None, "n": 1.5})
    [request] = endpoint.requests
    assert (request.method, request.body) == ("GET", b"")
    assert request.target == (
        "/buscar?tienda=1&v=a%20b&q=%C3%B1%20%26%3D%2B%23&o=%7B%22a%22%3A1%7D&l=%5B1%2C%22x%22%5D&si=true&no=false&n=1.5"
    )
    assert list(added_headers(request)) == ["X-Tool-Metadata"]
    assert request.headers["X-Tool-Metadata"].isascii()
    assert json.loads(request.headers["X-Tool-Metadata"]) == metadata_of(tool)


@pytest.mark.parametrize("parameters", [{"jsonSchema": ANY_ARGUMENTS}, {"parameters": rows(tienda="string")}])
def test_an_argument_cannot_replace_a_key_of_the_url(workspace, endpoint, parameters):
    tool = make_tool(workspace, endpoint.url("/?tienda=1"), method="GET", **parameters)
    call_now(tool, {"tienda": "2", "TIENDA": "3", "tienda[]": "4"})
    assert endpoint.requests[0].target == "/?tienda=1"


def test_the_limit_counts_the_final_encoded_url(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url("/p"), method="GET")
    longest = "ñ" + "x" * (2000 - len(endpoint.url("/p?numero=%C3%B1")))
    assert len(call_now(tool, {"numero": longest}).url) == 2000
    record = call_now(tool, {"numero": longest + "x"})
    assert error_of(record) == "Nothing was sent: the URL would be 2001 characters long, and the limit is 2000"
    assert (record.outcome, record.sent, len(endpoint.requests)) == ("url_too_long", False, 1)


def test_metadata_out_of_the_body(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), metadataInBody=False, jsonSchema=ANY_ARGUMENTS)
    call_now(tool, {"numero": "7", "_metadata": {"agentId": "falso"}})
    [request] = endpoint.requests
    assert request.body == b'{"numero":"7"}'
    assert json.loads(request.headers["X-Tool-Metadata"]) == metadata_of(tool)


def test_no_cookie_netrc_or_proxy_reaches_a_call(workspace, endpoint, forbidden, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine localhost login ana password clave")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("https_proxy", forbidden.url())
    monkeypatch.setenv("no_proxy", "")
    endpoint.respond("ok", headers={"Set-Cookie": "sesion=1"})
    tool = make_tool(workspace, endpoint.url(), method="GET")
    assert [call_now(tool).result for _ in range(2)] == ["ok", "ok"]
    assert (list(added_headers(endpoint.requests[1])), forbidden.connections) == (["X-Tool-Metadata"], 0)


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH"])
def test_path_query_and_body_each_get_their_own_arguments(workspace, endpoint, method):
    parameters = rows(id="number", hora="string", avisar="boolean")
    url = endpoint.url("/turnos/{id}")
    tool = make_tool(workspace, url, method=method, parameters=parameters, queryParameters=["avisar"])
    call_now(tool, {"id": 7, "hora": "10:00", "avisar": True})
    [request] = endpoint.requests
    assert (request.method, request.target) == (method, "/turnos/7?avisar=true")
    assert request.json == {"hora": "10:00", "_metadata": metadata_of(tool)}


def test_a_delete_has_no_body_unless_a_format_is_chosen(workspace, endpoint):
    call_now(make_tool(workspace, endpoint.url(), method="DELETE"), {"numero": "7"})
    call_now(make_tool(workspace, endpoint.url(), function_name="b", method="DELETE", bodyFormat="json"), {"numero": 7})
    plain, with_body = endpoint.requests
    assert (plain.method, plain.target, plain.body) == ("DELETE", "/?numero=7", b"")
    assert set(added_headers(plain)) == {"X-Tool-Metadata", "Idempotency-Key"}
    assert (with_body.target, arguments_in(with_body)) == ("/", {"numero": "7"})


def test_a_form_body_has_its_metadata_in_the_header(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), bodyFormat="form", jsonSchema=ANY_ARGUMENTS)
    call_now(tool, {"nombre": "Ñu & co", "l": [1], "ok": True, "nada": None})
    [request] = endpoint.requests
    assert request.body == b"nombre=%C3%91u%20%26%20co&l=%5B1%5D&ok=true"
    assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert json.loads(request.headers["X-Tool-Metadata"]) == metadata_of(tool)


def test_a_path_parameter_stays_in_its_segment(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url("/año/{numero}"), method="GET")
    for value in ("A/12#3", "?x=1", "@example.com", "50%", "{numero}"):
        call_now(tool, {"numero": value})
    assert [request.target.removeprefix("/a%C3%B1o/") for request in endpoint.requests] == [
        "A%2F12%233",
        "%3Fx%3D1",
        "%40example.com",
        "50%25",
        "%7Bnumero%7D",
    ]


def test_a_path_parameter_cannot_be_empty_or_climb(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url("/pedidos/{numero}"), method="GET")
    for value in ("..", ".", "", " ", None, "../admin", "%2e%2e", "..;", "a\\..\\b", "{{contact.email}}"):
        assert "'numero'" in error_of(call_now(tool, {"numero": value}))
    assert endpoint.requests == []


def test_the_idempotency_key_repeats_only_for_the_same_call_in_the_same_turn(workspace, endpoint):
    tool, other = (make_tool(workspace, endpoint.url(), function_name=name, jsonSchema=ANY_ARGUMENTS) for name in "ab")
    chat = start_chat(make_agent(workspace))
    turn, next_turn = (log_turn(chat, status="running").pk for _ in range(2))
    call_now(tool, '{"a":1,"b":2}', turn_id=turn)
    call_now(tool, '{ "b": 2, "a": 1 }', turn_id=turn)
    call_now(tool, '{"a":1,"b":3}', turn_id=turn)
    call_now(other, '{"a":1,"b":2}', turn_id=turn)
    call_now(tool, '{"a":1,"b":2}', turn_id=next_turn)
    call_now(tool, '{"a":1,"b":2}')
    call_now(tool, '{"a":1,"b":2}')
    keys = [request.headers["Idempotency-Key"] for request in endpoint.requests]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 6
