import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

from tests.support.builders import make_tool
from tests.tools.helpers import call_now, error_of
from tools.masking import Masker
from tools.outbound import MAX_RESPONSE_BYTES


def in_json(text):
    return json.dumps(text)[1:-1]


SPELLINGS = {
    "plain": str,
    "json": in_json,
    "json twice": lambda text: in_json(in_json(text)),
    "php json": lambda text: in_json(text).replace("/", "\\/"),
    "dotnet json": lambda text: in_json(text).replace("+", "\\u002B").replace("&", "\\u0026"),
    "url": lambda text: quote(text, safe=""),
    "url twice": lambda text: quote(quote(text, safe="")),
    "form": quote_plus,
    "html": html.escape,
    "html twice": lambda text: html.escape(html.escape(text)),
    "html names": lambda text: text.replace("/", "&sol;").replace("'", "&apos;").replace("ñ", "&ntilde;"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("secret", ["sk_live-4.2", "ab/cd+ef==", "a\"b\\c 'd'<e>&f", "contraseña🔑9"])
def test_a_secret_is_masked_in_every_spelling(secret, spelling):
    assert Masker([secret]).mask(f"[{SPELLINGS[spelling](secret)}]") == "[********]"


def test_awkward_secrets_are_masked_in_bounded_time():
    assert Masker(["\\" * 40 + "!"]).mask("\\" * 5000) == "\\" * 5000
    assert Masker(["{" * 8192]).mask("a" + "{" * 8192) == "a********"
    longest = "/".join(f"{number:015}" for number in range(501))
    assert Masker([longest]).mask(quote(longest, safe="")) == "********"


@pytest.mark.parametrize("status", [200, 401])
def test_an_echo_reaches_neither_the_model_nor_the_log(workspace, endpoint, status):
    headers = {
        "Authorization": "Bearer tok/en+1",
        "Cookie": "sid=galleta-123; a=b",
        "X-Auth": "Basic " + base64.b64encode(b"ana:clave-9").decode(),
        "X-Empresa": "valor-largo-1",
    }
    endpoint.respond("tok%2Fen%2B1 galleta-123 clave-9 valor-largo-1", status)
    record = call_now(make_tool(workspace, endpoint.url(), headers=headers))
    assert record.response_text == "******** ******** ******** ********"
    assert (record.result if status == 200 else error_of(record)).endswith(record.response_text)


def test_header_values_that_are_no_secret_stay_in_the_body(workspace, endpoint):
    headers = {"Accept": "application/json", "X-Tienda": "42", "X-Shipping-Zone": "norte", "X-Version": "2026-01-01"}
    endpoint.respond("application/json 42 norte 2026-01-01")
    assert (
        call_now(make_tool(workspace, endpoint.url(), headers=headers)).result == "application/json 42 norte 2026-01-01"
    )


def test_a_secret_split_by_the_read_limit_is_not_kept(workspace, endpoint):
    endpoint.respond("x" * (MAX_RESPONSE_BYTES - 10) + "token-secreto-largo")
    tool = make_tool(workspace, endpoint.url(), headers={"X-Key": "token-secreto-largo"})
    assert set(call_now(tool, source="test").response_text) == {"x"}


def test_a_filter_cannot_bring_a_secret_back(workspace, endpoint):
    endpoint.respond('{"a":"token-secreto","b":"\\u0074oken-secreto","pin":482913,"c":"\\" 1"}')
    headers = {"X-Key": "token-secreto", "X-Pin": "482913"}
    tool = make_tool(workspace, endpoint.url(), headers=headers, responseFilter="[reverse(a), b, pin, c]")
    assert call_now(tool).result == '["********","********","********","\\" 1"]'
