import pytest

from tests.support.builders import make_tool
from tests.support.endpoint import Reply
from tests.tools.helpers import added_headers, call_now, error_of, make_credential


@pytest.fixture
def following(workspace, endpoint):
    credential = make_credential(workspace, endpoint, "query", key_name="key", secret="clave-query")
    settings = {"headers": {"X-Key": "clave-header"}, "credentialId": str(credential.pk), "sign": True}
    return lambda method: make_tool(workspace, endpoint.url("/a"), method=method, followRedirects=True, **settings)


def seen(server):
    return [(request.method, request.target) for request in server.requests]


@pytest.mark.parametrize("status", [302, 303])
def test_another_origin_gets_a_bare_get(following, endpoint, elsewhere, status):
    endpoint.respond(status=status, headers={"Location": elsewhere.url("/eco?id=1#x")})
    elsewhere.respond("hecho")
    assert call_now(following("POST")).result == "hecho"
    assert (seen(endpoint), seen(elsewhere)) == ([("POST", "/a?key=clave-query")], [("GET", "/eco?id=1")])
    assert (added_headers(elsewhere.requests[0]), elsewhere.requests[0].body) == ({}, b"")


@pytest.mark.parametrize("status", [301, 307, 308])
def test_a_write_that_was_only_moved_is_an_error(following, endpoint, status):
    endpoint.respond(status=status, headers={"Location": "/a/"})
    assert error_of(call_now(following("POST"))) == f"Endpoint returned {status}: "
    assert len(endpoint.requests) == 1


def test_the_same_origin_keeps_the_credentials_for_three_hops_at_most(following, endpoint):
    endpoint.handler = lambda request: Reply(status=307, headers={"Location": request.path + "a"})
    assert call_now(following("GET")).status_code == 307
    assert seen(endpoint) == [("GET", f"/{'a' * hops}?key=clave-query") for hops in (1, 2, 3, 4)]
    assert set(added_headers(endpoint.requests[-1])) == {"X-Key", "X-Tool-Metadata", "X-Tool-Signature"}


def test_coming_back_from_another_origin_earns_no_credentials(following, endpoint, elsewhere):
    away = Reply(status=302, headers={"Location": elsewhere.url()})
    endpoint.handler = lambda request: away if request.path == "/a" else Reply("fin")
    elsewhere.respond(status=302, headers={"Location": endpoint.url("/admin")})
    assert call_now(following("GET")).result == "fin"
    assert (endpoint.requests[1].target, added_headers(endpoint.requests[1])) == ("/admin", {})


def test_a_location_that_carries_a_credential_or_leaves_https_is_not_followed(following, endpoint, elsewhere):
    tool = following("GET")
    for location in (elsewhere.url("/?key=clave-query"), f"http://{elsewhere.host_port}/", "https://[", ""):
        endpoint.respond(status=302, headers={"Location": location})
        assert call_now(tool).status_code == 302
    assert elsewhere.connections == 0


def test_each_hop_passes_the_guard(following, endpoint, forbidden, lookups):
    tool = following("GET")
    for location in (forbidden.url(), f"https://interno.example.com:{forbidden.port}/"):
        endpoint.respond(status=302, headers={"Location": location})
        record = call_now(tool)
        assert (record.outcome, record.sent) == ("blocked", True)
    assert forbidden.connections == 0
