import gzip

import pytest
import trustme
from django.utils import timezone

from tests.support.builders import make_tool
from tests.support.endpoint import Endpoint, cut_body, drip_body, drip_headers, hang, hang_up
from tests.tools.helpers import URL, call_now, codes, error_of
from tools.calls.log import record_sending
from tools.calls.results import CUT_MARK


@pytest.mark.parametrize(
    ("status", "body", "content_type", "text"),
    [
        (200, b' { "a" : 1.50 }\n', "application/json", ' { "a" : 1.50 }\n'),
        (201, "añil".encode(), "text/plain", "añil"),
        (299, "añil".encode("latin-1"), "text/plain; charset=ISO-8859-1", "añil"),
        (200, b"a\x00b\xff", "text/plain", "a\ufffdb\ufffd"),
        (204, b"", "text/plain", ""),
    ],
)
def test_a_2xx_is_the_raw_body_as_text(workspace, endpoint, status, body, content_type, text):
    endpoint.respond(body, status, {"Content-Type": content_type, "Content-Length": str(len(body))})
    record = call_now(make_tool(workspace, endpoint.url()))
    assert (record.outcome, record.status_code, record.result, record.response_text) == ("success", status, text, text)


@pytest.mark.parametrize("status", [302, 409, 503])
def test_any_other_status_is_the_error_envelope(workspace, endpoint, status):
    endpoint.respond('{"libre":"mañana"}', status, {"Location": endpoint.url("/otra")})
    record = call_now(make_tool(workspace, endpoint.url(), method="GET"))
    assert (
        record.result
        == '{"status":"error","error":"Endpoint returned ' + str(status) + ': {\\"libre\\":\\"mañana\\"}"}'
    )
    assert (record.outcome, len(endpoint.requests)) == ("http_error", 1)


@pytest.mark.parametrize(("method", "outcome"), [("GET", "timeout"), ("POST", "unknown")])
@pytest.mark.parametrize("handler", [hang, drip_headers, drip_body])
def test_the_timeout_covers_the_whole_call(workspace, endpoint, handler, method, outcome):
    endpoint.handler = handler
    record = call_now(make_tool(workspace, endpoint.url(), method=method, timeoutMs=3000))
    assert (record.result, record.outcome, len(endpoint.requests)) == ("Request timed out after 3000ms", outcome, 1)


def test_the_timeout_covers_dns(workspace, lookups):
    record = call_now(make_tool(workspace, "https://lento.example.com", timeoutMs=300))
    assert (record.result, record.outcome, record.sent) == ("Request timed out after 300ms", "timeout", False)


def test_dns_tls_and_connection_failures_use_the_envelope(workspace, endpoint, lookups, settings):
    with Endpoint(certificate=trustme.CA().issue_cert("localhost")) as untrusted:
        settings.EGRESS_ALLOW = [untrusted.host_port]
        tool = make_tool(workspace, untrusted.url())
        records = [call_now(tool)]
    records += [call_now(tool), call_now(make_tool(workspace, URL, function_name="otra"))]
    assert [record.outcome for record in records] == ["tls_error", "connection_error", "dns_error"]
    assert all(error_of(record) and not record.sent for record in records)
    assert untrusted.requests == []


@pytest.mark.parametrize("handler", [hang_up, cut_body])
def test_a_write_with_no_answer_is_unknown_and_not_repeated(workspace, endpoint, handler):
    endpoint.handler = handler
    record = call_now(make_tool(workspace, endpoint.url()))
    assert (record.outcome, record.sent, len(endpoint.requests)) == ("unknown", True, 1)
    assert error_of(record).endswith("so do not repeat it without checking")


def test_the_address_is_checked_again_on_each_call(workspace, endpoint, settings):
    tool = make_tool(workspace, endpoint.url())
    settings.EGRESS_ALLOW = []
    assert (call_now(tool).outcome, endpoint.requests) == ("blocked", [])


def test_a_long_body_is_cut_and_says_so(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url())
    endpoint.respond("x" * 32_000)
    assert call_now(tool).result == "x" * 32_000
    bomb = gzip.compress(b"x" * 1_000_000) * 200
    for body, headers in [("x" * 32_001, None), ("x" * 5_000_000, None), (bomb, {"Content-Encoding": "gzip"})]:
        endpoint.respond(body, headers=headers)
        assert call_now(tool).result == "x" * (32_000 - len(CUT_MARK)) + CUT_MARK


@pytest.mark.parametrize("char", ["x", '"', "\x1b"])
def test_a_long_error_is_cut_inside_valid_json(workspace, endpoint, char):
    endpoint.respond(char * 100_000, 500)
    record = call_now(make_tool(workspace, endpoint.url()))
    assert error_of(record).endswith(char + CUT_MARK)
    assert 30_000 < len(record.result) <= 32_000


def test_a_filter_picks_what_the_model_sees(workspace, endpoint):
    endpoint.respond({"items": [{"nombre": "Ñandú", "costo": 5}]})
    record = call_now(make_tool(workspace, endpoint.url(), responseFilter="items[].{n: nombre}"))
    assert (record.result, record.response_text) == ('[{"n":"Ñandú"}]', '{"items":[{"nombre":"Ñandú","costo":5}]}')


def test_a_filter_that_cannot_be_applied_never_shows_the_body(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), responseFilter="sum(items)")
    for body in ("<p>privado</p>", {"items": "privado"}, {"privado": "x" * 1_100_000}, "[" * 100_000):
        endpoint.respond(body)
        record = call_now(tool)
        assert record.outcome == "filter_error"
        assert error_of(record).startswith("The request succeeded with status 200")
        assert "privado" not in record.result


def test_a_filters_output_can_be_stored(workspace, endpoint):
    endpoint.respond('{"a":"\\ud800\\u0000 ab"}')
    tool = make_tool(workspace, endpoint.url(), responseFilter="a", headers={"X-Key": "ab/c"})
    assert call_now(tool).result == '"\ufffd\\u0000 ab"'


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("items[", "invalid_filter"),
        ("nada(@)", "invalid_filter"),
        ("|".join(["[@,@]"] * 30), "filter_too_costly"),
        ("|".join(["to_string([@])"] * 30), "filter_too_costly"),
    ],
)
def test_a_bad_filter_is_refused_on_save(workspace, expression, code):
    assert codes(make_tool, workspace, URL, responseFilter=expression) == {"settings.responseFilter": code}


@pytest.mark.parametrize(
    ("content_type", "body", "described"),
    [
        ("application/pdf", b"%PDF-1.7\n".ljust(80 * 1024, b"x"), "application/pdf, 80 KB"),
        ("text/html; charset=UTF-8", b"%PDF-1.4\n", "application/pdf, 9 bytes"),
        ("image/png", b"\x89PNG" + bytes(range(256)) * 5000, "image/png, more than 1024 KB"),
    ],
    ids=["a PDF", "a mislabelled PDF", "a large image"],
)
def test_a_file_is_described_in_one_sentence(workspace, endpoint, content_type, body, described):
    endpoint.respond(body, headers={"Content-Type": content_type})
    record = call_now(make_tool(workspace, endpoint.url()))
    assert record.outcome == "success"
    assert record.result == f"The endpoint returned a binary file ({described}), which cannot be shown as text."


def test_text_labelled_as_a_file_is_still_text(workspace, endpoint):
    endpoint.respond(b"sku,stock\r\nA1,3", headers={"Content-Type": "application/octet-stream"})
    assert call_now(make_tool(workspace, endpoint.url())).result == "sku,stock\r\nA1,3"


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("saldos", "[0.123456789012345678,0.00001,-0.1]"),
        ("[max(saldos), sum(saldos), abs(saldos[2])]", "[0.123456789012345678,0.023466789012345678,0.1]"),
        ("saldos[?@ > `0.1`]", "[0.123456789012345678]"),
        ("[to_string(saldos[0]), to_number(texto)]", '["0.123456789012345678",9007199254740993.5]'),
    ],
)
def test_a_filter_keeps_every_digit(workspace, endpoint, expression, result):
    endpoint.respond(b'{"saldos":[0.123456789012345678,0.00001,-0.1],"texto":"9007199254740993.50"}')
    assert call_now(make_tool(workspace, endpoint.url(), responseFilter=expression)).result == result


def test_a_call_whose_time_ran_out_while_it_was_being_prepared_sends_nothing(workspace, endpoint, monkeypatch):
    def sending_too_late(record, **request):
        record.deadline = timezone.now()
        record_sending(record, **request)

    monkeypatch.setattr("tools.calls.custom_http.record_sending", sending_too_late)
    record = call_now(make_tool(workspace, endpoint.url()))
    assert (record.outcome, record.sent, endpoint.requests) == ("expired", False, [])
