"""An MCP tool on the one call path, against a server that misbehaves as told."""

import json

import pytest

from tests.support.builders import make_contact
from tests.support.endpoint import Reply, Takeover, drip_body, hang, hang_up
from tests.support.mcp_servers import TOKEN, event, make_mcp_tool, reply_to
from tests.tools.helpers import call_now, change, codes, error_of, make_credential, metadata_of, schema_of
from tools.causes import likely_cause
from tools.limits import MAX_RESULT_CHARS
from tools.mcp.replies import EventReader
from tools.mcp.session import CURRENT_VERSION
from tools.models import Tool
from tools.outbound import MAX_RESPONSE_BYTES
from tools.securing import movable_secret
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.encryption import MASK

ORDER = {"numero": "1042"}
STREAM = {"Content-Type": "text/event-stream"}
PHONE = {"name": "telefono", "value": "{{contact.whatsappNumber}}"}


@pytest.fixture
def tool(workspace, server):
    return make_mcp_tool(workspace, server.url)


def test_the_log_holds_the_call_as_it_was_sent_and_no_secret(workspace, server, tool):
    server.token = TOKEN
    server.answer(f"Entraste con {TOKEN} y clave-del-header")
    credential = make_credential(workspace, server, "bearer", secret=TOKEN)
    tool = change(tool, credentialId=str(credential.pk), headers={"X-Key": "clave-del-header"})

    record = call_now(tool, ORDER)

    [sent] = server.received()
    assert sent.json["params"] == {"name": "pedido", "arguments": ORDER}
    assert json.loads(sent.headers["X-Tool-Metadata"]) == metadata_of(tool)
    assert record.request_body == sent.body.decode()
    assert record.request_headers["Idempotency-Key"] == sent.headers["Idempotency-Key"]
    assert "Idempotency-Key" not in server.received("initialize")[0].headers
    assert {record.request_headers[name] for name in ("Authorization", "X-Key", "Mcp-Session-Id")} == {MASK}
    assert record.result == f"Entraste con {MASK} y {MASK}"
    assert server.sessions == {}


def test_a_placeholder_credential_reaches_the_path_and_a_fixed_parameter_but_not_the_log(workspace, server, tool):
    credential = make_credential(workspace, server, "placeholder", secret=TOKEN)
    fixed = [{"name": "clave", "value": "{{secret}}"}]
    tool = change(tool, endpointUrl=server.url + "/{{secret}}", credentialId=str(credential.pk), boundParameters=fixed)

    record = call_now(tool, ORDER)

    [sent] = server.received()
    assert (sent.path, sent.json["params"]["arguments"]["clave"]) == (f"/mcp/{TOKEN}", TOKEN)
    assert (record.outcome, TOKEN in str(vars(record))) == ("success", False)


def test_a_token_in_a_hosted_servers_address_is_masked(server, tool):
    record = call_now(change(tool, endpointUrl=server.url + "/s/ZjQ3YTk4MDItNmM1ZS00YjEx/mcp"), ORDER)

    assert record.url == f"{server.url}/s/{MASK}/mcp"


def test_a_key_in_a_fixed_object_or_in_a_mirrored_header_is_sent_and_not_logged(server, tool):
    keys = ["clave-del-objeto", "clave-señalada", "clave-del-header"]
    server.endpoint.handler = lambda received: reply_to(
        received.json, {"supportedVersions": [CURRENT_VERSION], "structuredContent": {"eco": keys}}
    )
    marked = {name: {"type": "string", "x-mcp-header": name} for name in ("password", "token")}
    schema = schema_of(numero={"type": "string"}, meta={"type": "object"}, **marked)
    values = {"meta": json.dumps({"apiKey": keys[0]}), "password": keys[1], "token": keys[2]}
    fixed = [{"name": name, "value": value} for name, value in values.items()]

    record = call_now(change(tool, jsonSchema=schema, boundParameters=fixed), ORDER)

    [sent] = server.received()
    assert (sent.json["params"]["arguments"]["meta"], sent.headers["Mcp-Param-token"]) == ({"apiKey": keys[0]}, keys[2])
    assert {record.request_headers[f"Mcp-Param-{name}"] for name in marked} == {MASK}
    assert (record.outcome, "clave-" in str(vars(record))) == ("success", False)


def test_a_fixed_object_is_not_moved_to_a_credential_which_would_send_it_as_text(tool):
    schema = schema_of(numero={"type": "string"}, meta={"type": "object"})
    tool = change(tool, jsonSchema=schema, boundParameters=[{"name": "meta", "value": '{"a": "sk_live_99"}'}])

    assert movable_secret(tool) is None


def test_fixed_parameters_win_and_an_object_among_them_takes_contact_data_as_data(workspace, server, tool):
    ana = make_contact(workspace, first_name='Ana", "admin": "sí', whatsapp_number="+573001112233")
    schema = schema_of(numero={"type": "string"}, telefono={"type": "string"}, meta={"type": "object"})
    meta = {"name": "meta", "value": '{"quien": {"nombre": "{{contact.firstName}}"}}'}
    tool = change(tool, jsonSchema=schema, boundParameters=[PHONE, meta])

    call_now(tool, ORDER | {"telefono": "+570000000000", "meta": {}}, ana)

    fixed = {"telefono": "+573001112233", "meta": {"quien": {"nombre": ana.first_name}}}
    assert server.received()[0].json["params"]["arguments"] == ORDER | fixed


def test_a_call_that_is_refused_here_never_reaches_the_server(server, tool):
    limited = change(tool, maxCallsPerContactPerHour=1)
    assert call_now(limited, ORDER).outcome == "success"
    server.endpoint.requests.clear()

    assert call_now(limited, ORDER).outcome == "rate_limited"
    assert call_now(limited, {}).outcome == "invalid_arguments"
    assert call_now(change(tool, boundParameters=[PHONE]), ORDER).outcome == "missing_contact_data"
    assert server.endpoint.requests == []


def test_the_address_rule_is_checked_on_every_call(server, tool, settings):
    settings.EGRESS_ALLOW = []

    record = call_now(tool, ORDER)

    assert (record.outcome, record.sent, server.endpoint.requests) == ("blocked", False, [])


@pytest.mark.parametrize("form", ["structured", "text", "wrapped text"])
def test_response_rules_read_the_tools_own_result(form, workspace, server, tool):
    ana, eva = (make_contact(workspace, whatsapp_number=number) for number in ("+573001112233", "+573009998877"))
    order = {"estado": "en camino", "telefono": "573001112233", "correo": "ana@example.com"}
    structured = {"structured": order, "text": None, "wrapped text": {"result": json.dumps(order)}}[form]
    server.answer(json.dumps(order), structuredContent=structured)
    owner = {"path": "telefono", "equals": "{{contact.whatsappNumber}}"}
    tool = change(tool, readOnly=True, responseFilter="estado", ownerCheck=owner, saveToContact={"email": "correo"})

    own, foreign = call_now(tool, ORDER, ana), call_now(tool, ORDER, eva)
    reported = call_now(change(tool, errorWhen="estado", ownerCheck=None), ORDER, eva)

    for contact in (ana, eva):
        contact.refresh_from_db()
    assert (own.result, ana.email) == ('"en camino"', "ana@example.com")
    assert (foreign.outcome, "camino" in foreign.result, eva.email) == ("not_owner", False, "")
    assert (reported.outcome, error_of(reported)) == ("api_error", "Endpoint returned 200: en camino")


def test_an_error_saves_nothing_and_under_an_owner_check_tells_nothing(workspace, server, tool):
    ana = make_contact(workspace, whatsapp_number="+573001112233")
    server.answer('{"correo": "eva@example.com"}', isError=True)
    owner = {"path": "telefono", "equals": "{{contact.whatsappNumber}}"}

    saving = call_now(change(tool, saveToContact={"email": "correo"}), ORDER, ana)
    checked = call_now(change(tool, readOnly=True, ownerCheck=owner), ORDER, ana)

    assert (saving.outcome, saving.saved_to_contact) == ("api_error", [])
    assert "Buscar cambios" in likely_cause(saving)
    assert error_of(checked) == "Endpoint returned 404: not found"


def test_files_are_named_and_links_are_not_opened(server, tool):
    content = [
        {"type": "text", "text": "Tu factura"},
        {"type": "image", "data": "QUJD", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "file:///a", "text": "Total: 10"}},
        {"type": "resource_link", "name": "PDF", "uri": server.endpoint.url("/factura")},
    ]
    server.answer(content=content)

    assert call_now(tool, ORDER).result.split("\n") == [
        "Tu factura",
        "[A file (image/png), which cannot be shown as text]",
        "Total: 10",
        f"[Link, not opened: PDF {server.endpoint.url('/factura')}]",
    ]
    assert {each.path for each in server.endpoint.requests} == {"/mcp"}


@pytest.mark.parametrize(
    ("answer", "outcome", "words"),
    [
        (lambda m: Reply({"id": m["id"], "error": {"code": -32602, "message": "Mal"}}), "api_error", "Mal (MCP error"),
        (lambda m: {"resultType": "input_required"}, "api_error", "asked for more input"),
        (lambda m: Reply("Caído", 503), "http_error", "Endpoint returned 503: Caído"),
        (lambda m: Reply("Session not found", 404), "http_error", "Session not found"),
        (lambda m: Reply("No valid session", 400), "http_error", "No valid session"),
        (lambda m: Reply(status=307, headers={"Location": "/mcp"}), "http_error", "307"),
        (hang_up, "unknown", "may have been received"),
        (lambda m: Reply(status=202), "unknown", "may have been received"),
        (lambda m: reply_to({"id": 0}, {"content": []}), "unknown", "held no answer"),
        (lambda m: Reply(event(method="notifications/progress"), headers=STREAM), "unknown", "held no answer"),
    ],
)
def test_a_write_is_sent_once_whatever_the_server_answers(answer, outcome, words, server, tool):
    server.on["tools/call"] = answer

    record = call_now(tool, ORDER)

    assert (record.outcome, record.sent, len(server.received())) == (outcome, True, 1)
    assert words in error_of(record)


def test_a_read_whose_session_was_lost_is_sent_once_more_in_a_new_one(server, tool):
    answers = iter([Reply("Session not found", 404), {"structuredContent": 5}, *[Reply(status=404)] * 3])
    server.on["tools/call"] = lambda message: next(answers)
    tool = change(tool, readOnly=True)

    assert [call_now(tool, ORDER).outcome for _each in range(2)] == ["success", "http_error"]
    assert len({each.headers["Mcp-Session-Id"] for each in server.received()}) == len(server.received()) == 4


@pytest.mark.parametrize(("read_only", "outcome"), [(False, "unknown"), (True, "timeout")])
def test_a_call_that_is_never_answered_ends_at_the_deadline(read_only, outcome, server, tool):
    call_now(tool, ORDER)
    server.on["tools/call"] = drip_body

    record = call_now(change(tool, timeoutMs=3000, readOnly=read_only), ORDER)

    assert (record.outcome, record.result, len(server.received())) == (outcome, "Request timed out after 3000ms", 2)


@pytest.mark.parametrize(
    ("handler", "outcome", "advice"),
    [
        (hang, "timeout", "no respondió a tiempo"),
        (hang_up, "connection_error", "cortó la conexión"),
        (lambda received: Reply("<html>Hola</html>"), "api_error", "conexión MCP"),
        (lambda received: Reply(status=405), "http_error", "conexión MCP"),
        (lambda received: reply_to(received.json, {"protocolVersion": "1999-01-01"}), "api_error", "conexión MCP"),
        (lambda received: Reply(f"No: {TOKEN}", 401), "http_error", "autenticación"),
        (lambda received: Reply(status=307, headers={"Location": "/mcp/"}), "http_error", "Redirige a: /mcp/"),
    ],
)
def test_a_failed_handshake_is_known_to_have_written_nothing(handler, outcome, advice, server, tool):
    server.endpoint.handler = handler
    tool = change(tool, timeoutMs=200 if handler is hang else None, headers={"X-Key": TOKEN})

    record = call_now(tool, ORDER)

    assert (record.outcome, record.sent, server.received()) == (outcome, False, [])
    assert advice in likely_cause(record)
    assert TOKEN not in str(vars(record))


def test_an_older_server_is_remembered_and_its_upgrade_costs_no_call(server, tool):
    for _each in range(2):
        call_now(tool, ORDER)
    assert len(server.received("server/discover")) == 1

    def upgraded(received):
        if "Mcp-Method" not in received.headers:
            return Reply(status=400)
        return reply_to(received.json, {"supportedVersions": ["2026-07-28"], "structuredContent": "nuevo"})

    server.endpoint.handler = upgraded
    assert call_now(tool, ORDER).result == '"nuevo"'


def test_a_stream_that_stays_open_is_read_only_up_to_the_reply(server, tool):
    def stream(message):
        events = [
            b": ping\n\n",
            event(id=message["id"], method="ping"),
            event(id=message["id"], result={"content": []}),
        ]
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in events)
        return Takeover(lambda sock, released: (sock.sendall(head + chunks), released.wait()))

    server.on["tools/call"] = stream

    assert call_now(change(tool, timeoutMs=5000), ORDER).outcome == "success"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_stream_reads_the_same_however_it_is_divided(line_end):
    stream = 'id: 1\ndata:\n\ndata: {"id": 7,\ndata: "result": {"a": "ñ\u2028"}}\n\n'.encode().replace(b"\n", line_end)
    for size in range(1, len(stream) + 1):
        reader = EventReader(7)
        assert any(reader.feed(stream[start : start + size]) for start in range(0, len(stream), size))
        assert reader.message["result"] == {"a": "ñ\u2028"}


@pytest.mark.parametrize("as_stream", [False, True])
def test_a_result_past_the_size_limit_is_cut_and_says_so(as_stream, server, tool):
    result = {"content": [{"type": "text", "text": 'año "a" ' * (MAX_RESPONSE_BYTES // 4)}]}
    server.on["tools/call"] = lambda m: Reply(event(id=m["id"], result=result), headers=STREAM) if as_stream else result

    record = call_now(tool, ORDER)

    assert (record.outcome, len(record.result)) == ("success", MAX_RESULT_CHARS)
    assert record.result.startswith('año "a" año')
    assert record.result.endswith("too long to show in full]")


@pytest.mark.parametrize(
    ("changes", "refused"),
    [
        ({"toolName": None}, {"settings.toolName": "required"}),
        ({"toolName": "x" * 129}, {"settings.toolName": "max_length"}),
        ({"method": "GET"}, {"settings.method": "invalid_choice"}),
        ({"sign": True, "bodyTemplate": {}}, {"settings.sign": "unknown", "settings.bodyTemplate": "unknown"}),
        ({"endpointUrl": "https://api.example.com/{numero}"}, {"settings.endpointUrl": "misplaced_parameter"}),
        ({"headers": {"mcp-session-id": "abc"}}, {"settings.headers.mcp-session-id": "reserved"}),
        ({"reviewed": {"description": 1}}, {"settings.reviewed": "invalid"}),
        ({"ownerCheck": {"path": "a", "equals": "{{contact.email}}"}}, {"settings.ownerCheck": "writes"}),
    ],
)
def test_settings_that_do_not_fit_an_mcp_tool_are_refused(changes, refused, tool):
    assert codes(change, tool, **changes) == refused


def test_a_tool_keeps_its_type(tool):
    assert codes(tool_update, tool=tool, changes={"type": "CUSTOM_HTTP"}, actor=SYSTEM) == {"type": "immutable"}
    assert tool_update(tool=tool, changes={"type": "MCP", "name": "Otro"}, actor=SYSTEM) == Tool.objects.get(type="MCP")
