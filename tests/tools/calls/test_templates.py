import json
import re
import uuid
from urllib.parse import unquote

import pytest

from tests.support.builders import make_contact, make_tool
from tests.support.endpoint import Reply
from tests.tools.helpers import call_now, error_of, make_credential, metadata_of, rows, schema_of
from tools.calls.custom_http import preview_request
from tools.credentials.services import credential_update
from tools.models import ToolCall
from workspaces.actors import SYSTEM
from workspaces.contacts.models import PropertyDefinition

SECRET = 'ab:c/d"e f&ñ-123456'


def test_the_body_is_exactly_the_template_and_the_metadata_goes_in_its_header(workspace, endpoint):
    PropertyDefinition.objects.create(workspace=workspace, codename="puntos", label="Puntos", type="number")
    contact = make_contact(workspace, first_name="Ana", properties={"puntos": 0})
    template = {
        "items": [{"Título": "Mate", "quantity": "{{arg.cantidad}}", "price": "450.00"}, "{{arg.extra}}"],
        "extra": "{{ arg.extra }}",
        "text": "{{contact.firstName}} pide {{arg.cantidad}}{{arg.extra}}",
        "puntos": "{{contact.puntos}}",
        "id": "{{contact.id}}",
        "nota": None,
    }
    parameters = rows(cantidad="number", extra="object")
    tool = make_tool(workspace, endpoint.url(), parameters=parameters, bodyTemplate=template, metadataInBody=True)

    call_now(tool, {"cantidad": "2", "price": "1"}, contact)

    [request] = endpoint.requests
    assert request.json == {
        "items": [{"Título": "Mate", "quantity": 2, "price": "450.00"}],
        "text": "Ana pide 2",
        "puntos": 0,
        "id": str(contact.pk),
        "nota": None,
    }
    assert json.loads(request.headers["X-Tool-Metadata"]) == metadata_of(tool)


@pytest.mark.parametrize(
    ("template", "value", "body"),
    [
        ("{{arg.a}}", [{"sku": "A1"}], b'[{"sku":"A1"}]'),
        ("{{arg.a}}", {"x": 1, "_metadata": {}}, b'{"x":1}'),
        (["{{arg.a}}", 0, False], None, b"[null,0,false]"),
        ("n.º {{arg.a}}", True, '"n.º true"'.encode()),
        ({"q": "{Código}='{{arg.a|escape}}'"}, "a\\', \"", json.dumps({"q": "{Código}='a\\\\\\', \\\"'"})),
        ({"q": "{{arg.a|escape}}"}, 5, b'{"q":"5"}'),
    ],
)
def test_a_template_is_any_json_value(workspace, endpoint, template, value, body):
    call_now(make_tool(workspace, endpoint.url(), jsonSchema=schema_of(a={}), bodyTemplate=template), {"a": value})
    assert endpoint.requests[0].json == json.loads(body)


@pytest.mark.parametrize(
    ("style", "written"),
    [
        (None, 't=["S","M"]&items=[{"price":"p1"}]'),
        ("repeat", 't=S&t=M&items={"price":"p1"}'),
        ("comma", 't=S,M&items={"price":"p1"}'),
        ("brackets", "t[0]=S&t[1]=M&items[0][price]=p1"),
    ],
)
def test_lists_follow_the_list_style_in_a_query_and_in_a_form(workspace, endpoint, style, written):
    template = {"t": "{{arg.talle}}", "items": [{"price": "p1"}], "nada": None}
    settings = {"queryTemplate": template, "bodyTemplate": template, "bodyFormat": "form", "listStyle": style}
    tool = make_tool(workspace, endpoint.url("/?v=1"), parameters=rows(talle="array"), **settings)

    call_now(tool, {"talle": ["S", "M"]})

    [request] = endpoint.requests
    assert (unquote(request.target), unquote(request.body)) == (f"/?v=1&{written}", written)
    assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"


def test_an_object_in_brackets_cannot_write_over_a_key_of_the_tool(workspace, endpoint):
    settings = {"method": "GET", "listStyle": "brackets", "queryTemplate": {"f[cliente]": "7", "f": "{{arg.f}}"}}
    tool = make_tool(workspace, endpoint.url("/?f[tienda]=1"), parameters=rows(f="object"), **settings)

    call_now(tool, {"f": {"cliente": 8, "tienda": 2, "color": "rojo"}})
    refused = call_now(tool, {"f": {"cliente]x": 8}})

    assert [unquote(request.target) for request in endpoint.requests] == ["/?f[tienda]=1&f[cliente]=7&f[color]=rojo"]
    assert refused.outcome == "invalid_arguments"


def test_an_argument_goes_only_where_it_is_placed(workspace, endpoint):
    schema = schema_of(numero={}, n={})
    tool = make_tool(workspace, endpoint.url("/{numero}"), jsonSchema=schema, queryTemplate={"page-size": "{{arg.n}}"})

    call_now(tool, {"numero": 7, "n": 5, "admin": True})

    [request] = endpoint.requests
    assert (request.target, request.json) == ("/7?page-size=5", {"_metadata": metadata_of(tool)})


def test_a_post_may_have_no_body_and_a_delete_may_have_one(workspace, endpoint):
    call_now(make_tool(workspace, endpoint.url("/{numero}/cancelar"), bodyFormat="none"), {"numero": "7"})
    call_now(make_tool(workspace, endpoint.url(), function_name="b", method="DELETE", bodyTemplate=["{{arg.numero}}"]))

    post, delete = endpoint.requests
    assert (post.method, post.target, post.body) == ("POST", "/7/cancelar", b"")
    assert "Content-Type" not in post.headers
    assert delete.body == b"[]"


def test_the_calls_own_values_are_filled_and_the_key_goes_in_the_named_header(workspace, endpoint):
    template = ["{{call.idempotencyKey}}", "{{call.conversationId}}", "{{call.now}}"]
    tool = make_tool(workspace, endpoint.url(), parameters=[], bodyTemplate=template, idempotencyHeader="X-Idem")
    conversation_id = uuid.uuid4()

    call_now(tool, conversation_id=conversation_id)

    [request] = endpoint.requests
    assert request.json[:2] == [request.headers["X-Idem"], str(conversation_id)]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", request.json[2])
    assert "Idempotency-Key" not in request.headers


def test_a_missing_contact_value_sends_nothing(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), parameters=[], bodyTemplate={"q": "email:{{contact.email}}"})
    for contact in (None, make_contact(workspace)):
        record = call_now(tool, contact=contact)
        assert record.outcome == "missing_contact_data"
        assert "has no email" in error_of(record)
    assert not endpoint.requests


def test_a_request_that_would_be_huge_is_refused(workspace, endpoint):
    record = call_now(
        make_tool(workspace, endpoint.url(), bodyTemplate=["{{arg.numero}}"] * 3000), {"numero": "x" * 60_000}
    )
    assert "would exceed 1024 KB" in error_of(record)
    assert not endpoint.requests


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ({"numero": "A-17", "cantidad": 1, "codigos": ["ab"]}, True),
        ({"numero": "1 OR name:*"}, False),
        ({"numero": "A-17\n"}, False),
        ({"codigos": ["a*"]}, False),
        ({"cantidad": 0}, False),
        ({"cantidad": "11"}, False),
    ],
)
def test_a_pattern_covers_the_whole_value_and_numbers_keep_their_range(workspace, endpoint, arguments, sent):
    parameters = [
        {"name": "numero", "pattern": "[A-Z0-9-]{1,20}"},
        {"name": "codigos", "type": "array", "pattern": "^a|ab$"},
        {"name": "cantidad", "type": "number", "minimum": 1, "maximum": 10},
    ]
    record = call_now(make_tool(workspace, endpoint.url(), parameters=parameters), arguments)
    assert (record.outcome, len(endpoint.requests)) == (("success", 1) if sent else ("invalid_arguments", 0))


@pytest.fixture
def with_secret(workspace, endpoint):
    credential = make_credential(workspace, endpoint, "placeholder", secret=SECRET)
    settings = {"queryTemplate": {"k": "{{secret}}"}, "bodyTemplate": {"args": ["db", "{{secret}}"]}, "sign": True}
    url = endpoint.url("/bot{{secret}}/{numero}")
    return make_tool(workspace, url, credentialId=str(credential.pk), headers={"X-Otro": "reservado"}, **settings)


def test_the_secret_reaches_the_path_the_query_and_the_body_but_not_the_log(with_secret, endpoint):
    endpoint.handler = lambda request: Reply(f"{request.target} {request.body.decode()}", 400)

    record = call_now(with_secret, {"numero": "{{secret}}"})

    [request] = endpoint.requests
    assert request.path == "/botab:c%2Fd%22e%20f%26%C3%B1-123456/%7B%7Bsecret%7D%7D"
    assert (request.query, request.json) == ({"k": SECRET}, {"args": ["db", SECRET]})
    assert record.url == endpoint.url("/bot********/%7B%7Bsecret%7D%7D?k=********")
    assert record.request_body == '{"args":["db","********"]}'
    assert "123456" not in repr(list(ToolCall.objects.values()))


def test_nothing_is_sent_once_the_credential_is_of_another_kind(with_secret, endpoint):
    credential_update(credential=with_secret.credential, changes={"kind": "bearer", "secret": "nuevo"}, actor=SYSTEM)
    with_secret.refresh_from_db()

    assert call_now(with_secret, {"numero": "1"}).outcome == "credential_error"
    assert not endpoint.requests


def test_the_preview_is_the_logged_request_and_sends_nothing(with_secret, endpoint):
    preview = preview_request(with_secret, '{"numero": 7}')
    assert not endpoint.requests
    assert not ToolCall.objects.exists()

    record = call_now(with_secret, {"numero": 7})

    key = {"Idempotency-Key": record.request_headers["Idempotency-Key"]}
    assert (preview.method, preview.url, preview.body) == (record.method, record.url, record.request_body)
    assert list((preview.headers | key).items()) == list(record.request_headers.items())
    assert set(preview.headers) < set(endpoint.requests[0].headers)


def test_a_preview_without_a_contact_shows_its_placeholders(workspace, endpoint):
    bound = [{"name": "tel", "value": "{{contact.phoneNumber}}"}]
    template = ["{{contact.email|escape}}", "{{arg.tel}}", "{{arg.numero}}"]
    tool = make_tool(workspace, endpoint.url(), boundParameters=bound, bodyTemplate=template)
    contact = make_contact(workspace, email="ana@example.com", phone_number="+56955550101")

    assert preview_request(tool, "{}").body == '["{{contact.email}}","{{contact.phoneNumber}}"]'
    assert preview_request(tool, "{}", contact).body == '["ana@example.com","+56955550101"]'
