import json
import re
import uuid

import jsonschema
import pytest

from studio.access.body_limits import MAX_API_BODY_BYTES
from studio.api.agents import AgentViewSet
from studio.api.base import Services
from studio.api.reference import openapi_document
from tests.support.api_client import ApiClient, make_key, refusals
from tests.support.builders import make_agent
from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_revoke
from workspaces.models import ApiKey

pytestmark = pytest.mark.both_databases


def error_of(response):
    jsonschema.validate(
        response.json(), {"$ref": "#/components/schemas/Error", "components": openapi_document()["components"]}
    )
    return response.status_code, response.json()["error"]["code"]


def routes():
    for path, methods in openapi_document()["paths"].items():
        for method in methods:
            yield method.upper(), re.sub(r"\{\w+\}", str(uuid.uuid4()), path)


def test_every_route_needs_a_key_and_every_write_a_key_that_can_write(workspace):
    stranger, reader = ApiClient(None), ApiClient(make_key(workspace, can_write=False))
    for method, path in routes():
        response = stranger.request(method, path)
        assert (*error_of(response), response["WWW-Authenticate"]) == (401, "unauthenticated", "Bearer")
        response = reader.request(method, path)
        if method == "GET":
            assert response.status_code in (200, 404)
        else:
            assert error_of(response) == (403, "read_only_key")


def test_a_revoked_key_and_a_session_are_refused(api, studio):
    api_key_revoke(key=ApiKey.objects.get(), actor=SYSTEM)

    assert error_of(api.get("agents/")) == (401, "unauthenticated")
    assert error_of(studio.get("/api/v1/agents/")) == (401, "unauthenticated")


def test_every_route_refuses_unknown_keys_and_filters(api):
    for method, path in routes():
        assert refusals(api.request(method, path + "?colour=1")) == {("colour", "unknown")}
        if method != "GET" and not path.endswith("/contacts/import/"):
            assert ("colour", "unknown") in refusals(api.request(method, path, {"colour": 1}))


def test_another_workspaces_object_is_a_404(api, other_workspace):
    agent = make_agent(other_workspace)

    assert error_of(api.get(f"agents/{agent.pk}/")) == (404, "not_found")
    assert error_of(api.delete(f"agents/{agent.pk}/")) == (404, "not_found")
    assert api.ids("agents/") == []


@pytest.mark.parametrize("path", ["", "nothing/", "agents", "agents/7/", "agents/%00/"])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_unknown_route_has_the_error_shape(api, method, path):
    assert error_of(api.request(method, path)) == (404, "not_found")


@pytest.mark.parametrize("method", ["PUT", "DELETE", "OPTIONS"])
def test_an_unknown_method_names_the_known_ones(api, method):
    response = api.request(method, "agents/")

    assert (*error_of(response), response["Allow"]) == (405, "method_not_allowed", "GET, HEAD, POST")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b'{"name": ', (400, "malformed_json")),
        (b"[]", (400, "malformed_json")),
        (b'{"name": NaN}', (400, "malformed_json")),
        (b'{"name": ' + b"9" * 5000 + b"}", (400, "malformed_json")),
        ('{"name": "Ñandú"}'.encode("latin-1"), (400, "malformed_json")),
        (b'{"name": ' + b"[" * 200 + b"]" * 200 + b"}", (400, "too_deep")),
        (b"[" * 100_000, (400, "too_deep")),
        (b" " * (MAX_API_BODY_BYTES + 1), (413, "too_large")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_body_that_cannot_be_read(api, body, expected):
    assert error_of(api.post("agents/", body)) == expected


def test_only_json_is_taken_and_given(api):
    assert error_of(api.request("POST", "agents/", b"name=x", "text/plain")) == (415, "unsupported_media_type")
    assert api.request("GET", "agents/", headers={"Accept": "text/html"}).json() == {"results": [], "next": None}
    with_mark = '{"name": "Ñandú"}'.encode("utf-8-sig")
    assert api.request("POST", "agents/", with_mark, "application/json; charset=utf-8").json()["name"] == "Ñandú"


@pytest.mark.parametrize("bad", ["a\x00", "a\ud800"], ids=["nul", "surrogate"])
def test_unstorable_text_is_refused_by_field(api, bad):
    assert refusals(api.post("agents/", {"name": bad})) == {("name", "invalid_characters")}
    assert refusals(api.post("agents/", {bad: 1})) == {("a\ufffd", "unknown")}
    assert refusals(api.post("contacts/", {"properties": {bad: 1}})) == {("properties.a\ufffd", "unknown")}


def test_bad_filters_are_refused_by_name(api, settings):
    response = api.get("tool-calls/", toolId="7", outcome="fine", createdAfter="ayer", limit=0, functionName="\x00")

    assert refusals(response) == {
        ("toolId", "invalid"),
        ("outcome", "invalid_choice"),
        ("createdAfter", "invalid"),
        ("limit", "out_of_range"),
        ("functionName", "invalid_characters"),
    }
    assert refusals(api.get("agents/?q=a&q=b")) == {("q", "duplicate")}
    assert refusals(api.get("agents/?" + "q=a&" * settings.DATA_UPLOAD_MAX_NUMBER_FIELDS)) == {(None, "too_many")}


def test_a_crash_has_the_error_shape_and_tells_nothing(api, monkeypatch, caplog):
    monkeypatch.setattr(AgentViewSet, "services", Services("agent", create=lambda **kwargs: {}["interno"]))

    response = api.post("agents/", {"name": "Ventas"})

    assert error_of(response) == (500, "internal_error")
    assert "interno" not in response.text
    assert "KeyError" in caplog.text


def test_a_chunked_body_is_read(site, http):
    chunks = iter([json.dumps({"name": "Ventas"}).encode()])

    response = http.post(f"{site.url}/api/v1/agents/", data=chunks, headers={"Content-Type": "application/json"})

    assert response.json()["name"] == "Ventas"
