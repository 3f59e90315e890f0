import json
from http.client import HTTPConnection

import pytest
from django.test import Client

from studio.access.body_limits import MAX_API_BODY_BYTES, ROUTE_LIMITS, body_limit
from tests.support.api_client import make_key
from tests.support.routes import routes


def test_every_route_with_a_limit_of_its_own_exists():
    assert ROUTE_LIMITS.keys() <= {route.name for route in routes()}


def test_every_route_refuses_a_body_past_its_limit_before_asking_who_sent_it(db):
    any_id = "00000000-0000-4000-8000-000000000000"
    paths = {}
    for route in routes():
        if route.name and route.door != "admin" and not route.parameters:
            paths[route.address({})] = route.name
        elif route.name in ROUTE_LIMITS:
            paths[route.address({name.removesuffix("_id"): any_id for name in route.parameters})] = route.name

    for path in [*paths, "/admin/login/", "/no-existe/"]:
        limit = body_limit(path)
        assert limit == ROUTE_LIMITS.get(paths.get(path), limit)
        response = Client().generic("POST", path, b"x", CONTENT_LENGTH=str(limit + 1))
        assert response.status_code == 413, path
        assert f"{limit:,} bytes" in response.text or f"hasta {limit // 2**20} MB" in response.text


def post_unfinished(site, path, headers, body=b""):
    """The answer to a request whose body never ends."""
    connection = HTTPConnection(site.url.removeprefix("http://"), timeout=30)
    try:
        connection.putrequest("POST", path)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            connection.putheader(name, value)
        connection.endheaders(body)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_the_server_refuses_at_the_limit_without_waiting_for_the_rest(site, workspace):
    with_key = {"Authorization": f"Bearer {make_key(workspace)}"}
    upload = f"/w/{workspace.pk}/herramientas/importar/openapi/"
    assert body_limit(upload) > 5 * 2**20

    for path, headers in [("/api/v1/agents/", {}), ("/cuenta/entrar/", {}), (upload, {}), ("/mcp", with_key)]:
        size = body_limit(path) + 1
        chunk = b"%x\r\n" % (200 * 2**20) + b"{}".ljust(size)
        assert post_unfinished(site, path, headers | {"Content-Length": 200 * 2**20})[0] == 413
        assert post_unfinished(site, path, headers | {"Transfer-Encoding": "chunked"}, chunk)[0] == 413


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_of_exactly_the_limit_is_read_whole(site, workspace, is_chunked):
    body = json.dumps({"name": "Ventas", "prompt": "Atiende."}).encode().rjust(MAX_API_BODY_BYTES)
    headers = {"Authorization": f"Bearer {make_key(workspace)}"}
    if is_chunked:
        headers["Transfer-Encoding"], body = "chunked", b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    else:
        headers["Content-Length"] = len(body)

    assert post_unfinished(site, "/api/v1/agents/", headers, body)[0] == 201
