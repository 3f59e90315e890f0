import base64
from urllib.parse import parse_qsl

import pytest
from django.utils import timezone

from tests.support.builders import make_tool
from tests.support.endpoint import Reply
from tests.tools.helpers import URL, added_headers, at_once, call_now, codes, error_of, make_credential, rows
from tools.credentials.services import credential_delete, credential_update
from tools.models import Credential, Tool
from workspaces.actors import SYSTEM


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


def tool_with(credential, endpoint, path="/", **settings):
    url = endpoint.url(path)
    return make_tool(credential.workspace, url, method="GET", credentialId=str(credential.pk), **settings)


def edit(credential, **changes):
    return credential_update(credential=credential, changes=changes, actor=SYSTEM)


@pytest.fixture
def oauth(workspace, endpoint, elsewhere):
    elsewhere.handler = lambda request: Reply({"access_token": f"acceso-{len(elsewhere.requests)}", "expires_in": 3600})
    values = {"username": "cliente", "secret": "se creto", "token_url": elsewhere.url("/token"), "scope": "leer"}
    return tool_with(make_credential(workspace, endpoint, "oauth2", **values), endpoint)


@pytest.mark.parametrize(
    ("kind", "values", "target", "headers"),
    [
        ("bearer", {"secret": " Bearer  clave/1\n"}, "/", {"Authorization": "Bearer clave/1"}),
        ("basic", {"username": "año", "secret": "clave/1"}, "/", {"Authorization": basic("año:clave/1")}),
        ("header", {"key_name": "X-Api:", "secret": "Token clave/1"}, "/", {"X-Api": "Token clave/1"}),
        ("query", {"key_name": "key", "secret": "clave/1"}, "/?key=clave%2F1", {}),
    ],
)
def test_each_kind_is_sent_and_never_shown(workspace, endpoint, kind, values, target, headers):
    endpoint.respond("clave/1")
    record = call_now(tool_with(make_credential(workspace, endpoint, kind, **values), endpoint))
    [request] = endpoint.requests
    sent = added_headers(request)
    del sent["X-Tool-Metadata"]
    assert (request.target, sent, record.result) == (target, headers, "********")
    assert record.url == endpoint.url(target.replace("clave%2F1", "********"))
    assert all(record.request_headers[name] == "********" for name in headers)


def test_nothing_can_stand_in_for_a_query_key(workspace, endpoint):
    credential = make_credential(workspace, endpoint, "query", key_name="key", secret="clave")
    assert codes(tool_with, credential, endpoint, "/?key=vieja") == {"settings.credentialId": "query_clash"}
    call_now(tool_with(credential, endpoint, parameters=rows(key="string")), {"key": "del-modelo"})
    assert endpoint.requests[0].target == "/?key=clave"


def test_a_secret_is_rotated_in_one_place(workspace, endpoint):
    credential = make_credential(workspace, endpoint, "bearer", secret="vieja")
    for name in "ab":
        tool_with(credential, endpoint, function_name=name)
    edit(edit(credential, secret="nueva"), name="Otro nombre", secret="********")
    for tool in Tool.objects.all():
        call_now(tool)
    assert [request.headers["Authorization"] for request in endpoint.requests] == ["Bearer nueva"] * 2


def test_a_credential_goes_only_to_its_hosts(workspace, endpoint, elsewhere):
    credential = make_credential(workspace, endpoint, "bearer", secret="clave")
    assert codes(tool_with, credential, elsewhere) == {"settings.credentialId": "host_not_allowed"}
    assert codes(edit, credential, hosts=[endpoint.host_port, URL]) == {"secret": "retype"}
    tool_with(credential, endpoint)
    assert edit(credential, hosts=[" HTTPS://Api.Example.com/v1 "], secret="clave").hosts == ["api.example.com"]
    assert (call_now(Tool.objects.get()).outcome, endpoint.requests) == ("credential_error", [])


def test_a_credential_is_its_workspaces_and_stays_while_in_use(workspace, other_workspace, endpoint):
    credential = make_credential(workspace, endpoint, "bearer", secret="clave")
    assert codes(make_tool, other_workspace, endpoint.url(), credentialId=str(credential.pk)) == {
        "settings.credentialId": "not_found"
    }
    assert codes(tool_with, credential, endpoint, headers={"authorization": "x"}) == {
        "settings.credentialId": "header_clash"
    }
    tool_with(credential, endpoint)
    assert codes(credential_delete, credential=credential, actor=SYSTEM) == {"__all__": "in_use"}


def test_an_oauth2_token_is_cached_until_it_expires_is_refused_or_the_secret_changes(oauth, endpoint, elsewhere):
    endpoint.handler = lambda request: Reply(request.headers["Authorization"], int(request.query["numero"]))
    assert call_now(oauth, {"numero": 200}).result == "Bearer ********"
    call_now(oauth, {"numero": 401})
    call_now(oauth, {"numero": 200})
    Credential.objects.update(access_token_expires_at=timezone.now())
    call_now(oauth, {"numero": 200})
    edit(oauth.credential, secret="otro")
    call_now(Tool.objects.get(), {"numero": 200})
    assert [request.headers["Authorization"][-1] for request in endpoint.requests] == list("11234")
    first = elsewhere.requests[0]
    assert (first.method, first.body) == ("POST", b"grant_type=client_credentials&scope=leer")
    assert first.headers["Authorization"] == basic("cliente:se+creto")


@pytest.mark.parametrize(("lifetime", "fetches"), [(None, 1), ("3599.5", 1), (0, 2)])
def test_an_oauth2_tokens_lifetime_is_read_as_servers_write_it(oauth, elsewhere, lifetime, fetches):
    elsewhere.respond({"access_token": "acceso", "expires_in": lifetime})
    assert [call_now(oauth).outcome for _ in range(2)] == ["success"] * 2
    assert len(elsewhere.requests) == fetches


def test_an_oauth2_token_is_fetched_once_for_calls_at_the_same_time(transactional_db, oauth, elsewhere):
    elsewhere.respond({"access_token": "acceso"}, delay=0.2)
    assert at_once(8, lambda: call_now(Tool.objects.get()).outcome) == ["success"] * 8
    assert len(elsewhere.requests) == 1


@pytest.mark.parametrize(("body", "status"), [("", 400), ("", 401), ("", 403), ({"error": "invalid_client"}, 200)])
def test_an_oauth2_server_that_reads_the_client_from_the_form(oauth, elsewhere, body, status):
    token = Reply({"access_token": "acceso"})
    elsewhere.handler = lambda request: Reply(body, status) if "Authorization" in request.headers else token
    assert call_now(oauth).outcome == "success"
    assert dict(parse_qsl(elsewhere.requests[1].body.decode()))["client_secret"] == "se creto"


def test_only_the_standard_code_of_an_oauth2_refusal_is_repeated(oauth, elsewhere):
    elsewhere.respond({"error": "invalid_scope", "error_description": "se creto"}, 400)
    assert error_of(call_now(oauth)) == "The token endpoint returned 400 invalid_scope, so nothing was sent"
    elsewhere.respond({"error": "se creto"}, 400)
    assert error_of(call_now(oauth)) == "The token endpoint returned 400, so nothing was sent"
    elsewhere.respond({"access_token": "acceso", "warning": "invalid_scope ignored"})
    assert call_now(oauth).outcome == "success"


def test_without_an_oauth2_token_nothing_is_sent(oauth, endpoint, elsewhere):
    for body, status in [("se creto", 500), ("<html>", 200), ([], 200), ({"access_token": "a\nb"}, 200)]:
        elsewhere.respond(body, status)
        record = call_now(oauth)
        assert record.outcome == "credential_error"
        assert "se creto" not in record.result
    assert endpoint.requests == []


def test_the_token_url_passes_the_guard(oauth, forbidden, lookups):
    url = f"https://interno.example.com:{forbidden.port}/token"
    assert codes(edit, oauth.credential, token_url=url) == {"secret": "retype"}
    edit(oauth.credential, token_url=url, secret="secreto")
    assert "not public" in error_of(call_now(Tool.objects.get()))
    assert forbidden.connections == 0
