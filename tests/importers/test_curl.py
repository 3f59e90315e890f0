import json

import pytest
from django.core.exceptions import ValidationError

from tests.importers.helpers import only_draft, only_reason, plan_for
from tools.importers import import_text
from tools.importers.limits import MAX_DOCUMENT_BYTES

URL = "https://api.example.com/pedidos"
BODY = '{"numero":"00123","cantidad":2}'
JSON = "Content-Type: application/json"
BASIC = "Authorization: Basic YW5hOmNsYXZl"
CLEAN = f"curl -X POST {URL} -H '{JSON}' -H '{BASIC}' -d '{BODY}'"
ESCAPED = BODY.replace('"', '\\"')
LINES = [f"curl '{URL}'", f"-H '{JSON}'", f"-H '{BASIC}'", f"--data-raw '{BODY}'"]

FORMS = {
    "continuations": " \\\n  ".join(LINES),
    "crlf": " \\\r\n  ".join(LINES) + "\r\n",
    "spaces after the backslash": " \\  \n  ".join(LINES),
    "joined on one line": " \\ ".join(LINES),
    "lost backslashes": "\n".join(LINES),
    "blank lines between": " \\\n\n".join(LINES),
    "prompts": "$ " + " \\\n> ".join(LINES),
    "bom, fence, comment and pipe": f"\ufeff```bash\n# it's a sample\n{CLEAN} 2>/dev/null | jq .\n```",
    "no-break spaces": CLEAN.replace(" -", "\xa0-"),
    "json and user": f"curl -sS --json '{BODY}' -u ana:clave --url {URL}",
    "user in the url": f"curl -sXpost https://ana:clave@API.example.com/pedidos -d'{BODY}'",
    "chrome": (
        f"curl '{URL}' \\\n -H 'accept: */*' \\\n -H 'accept-language: es-419,es;q=0.9' \\\n -H '{JSON.lower()}' \\\n"
        f" -H '{BASIC}' \\\n -H 'origin: https://example.com' \\\n -H 'sec-ch-ua: \"Chromium\";v=\"140\"' \\\n"
        ' -H \'user-agent: Mozilla/5.0\' \\\n --data-raw $\'{"numero":"\\u00300\\x3123",\\n"cantidad":2}\' --compressed'
    ),
    "chrome cmd": (
        f'curl ^"{URL}^" ^\r\n  -H ^"{JSON}^" ^\r\n  -H ^"{BASIC}^" ^\r\n'
        '  --data-raw ^"^{^\\^"numero^\\^":^\\^"00123^\\^",^\\^"cantidad^\\^":2^}^"'
    ),
    "cmd by hand": f'C:\\Users\\ana>curl "{URL}" ^\n -H "{JSON}" ^\n -H "{BASIC}" ^\n -d "{ESCAPED}"',
    "powershell": "PS C:\\> " + " `\r\n  ".join(LINES).replace("curl", "curl.exe"),
}


def settings_of(command):
    return only_draft("curl", command).values["settings"]


def types_of(command):
    return {row["name"]: row["type"] for row in settings_of(command)["parameters"]}


def test_the_clean_form():
    assert settings_of(CLEAN) == {
        "endpointUrl": URL,
        "method": "POST",
        "headers": {"Authorization": "Basic YW5hOmNsYXZl"},
        "parameters": [
            {"name": "numero", "type": "string", "description": "Ejemplo: 00123", "required": True},
            {"name": "cantidad", "type": "number", "description": "Ejemplo: 2", "required": True},
        ],
    }


@pytest.mark.parametrize("command", FORMS.values(), ids=FORMS)
def test_every_way_of_copying_gives_the_same_draft(command):
    assert only_draft("curl", command).values == only_draft("curl", CLEAN).values


def test_location_follows_redirects():
    assert settings_of(CLEAN.replace("curl", "curl --location")) == settings_of(CLEAN) | {"followRedirects": True}


def test_query_values_are_typed_without_losing_digits():
    query = "a=00123&b=12&c=1.5&d=true&e=2026-12-25&f=5491155550100&g=1.10&h=2026-13-45&i=%5B1%5D"
    assert list(types_of(f"curl {URL}?{query}").values()) == [
        *("string", "number", "number", "boolean", "date", "string", "string", "string", "array")
    ]


def test_get_moves_the_data_to_the_query():
    draft = only_draft("curl", f"curl -G {URL}?a=1 -d b=2 --data-urlencode 'q=té & café'")
    plan = plan_for(draft, {"a": 1, "b": 2, "q": "té & café"})
    assert (plan.method, plan.url, plan.body) == ("GET", f"{URL}?a=1&b=2&q=t%C3%A9%20%26%20caf%C3%A9", None)


def test_a_form_keeps_its_query_in_the_url():
    plan = plan_for(only_draft("curl", f"curl '{URL}?v=2' -d nombre=Ana"), {"v": 2, "nombre": "Eva"})
    assert (plan.url, plan.body) == (f"{URL}?v=2", "nombre=Eva")


def test_a_delete_keeps_its_body():
    assert (
        json.loads(plan_for(only_draft("curl", f"curl -X DELETE {URL} --json '{{\"n\":1}}'"), {"n": 2}).body)["n"] == 2
    )


def test_nested_json_becomes_a_schema():
    schema = settings_of(f"""curl {URL} --json '{{"items":[{{"sku":"A"}},{{"n":1}}],"nota":null}}'""")["jsonSchema"]
    assert list(schema["properties"]["items"]["items"]["properties"]) == ["sku", "n"]
    assert schema["required"] == ["items"]


@pytest.mark.parametrize("blank", ["{numero}", ":numero", "{{numero}}", "<numero>", "$NUMERO", "${NUMERO}"])
def test_a_blank_in_the_path_becomes_a_parameter(blank):
    assert plan_for(only_draft("curl", f"curl {URL}/{blank}/envio"), {"numero": "7"}).url == f"{URL}/7/envio"


def test_a_path_parameter_does_not_swallow_a_body_field():
    draft = only_draft("curl", f"curl -X PUT {URL}/:id -d id=1")
    plan = plan_for(draft, {"id_2": "7", "id": 8})
    assert (plan.url, plan.body) == (f"{URL}/7", "id=8")


def test_cookies_are_joined():
    assert settings_of(f"curl {URL} -b a=1 -b 'b=2'")["headers"] == {"Cookie": "a=1; b=2"}


@pytest.mark.parametrize("name", ["api_key", "apikey", "apiKey", "access_token", "key", "clave", "auth[token]"])
def test_a_key_in_the_query_becomes_a_credential(name):
    draft = only_draft("curl", f"curl '{URL}?{name}=hunter22&numero=1'")
    assert "hunter22" not in repr([draft.values, draft.notes, draft.credential])
    assert draft.credential == {
        "name": "api.example.com",
        "kind": "query",
        "hosts": ["api.example.com"],
        "key_name": name,
    }
    assert [row["name"] for row in draft.values["settings"]["parameters"]] == ["numero"]


@pytest.mark.parametrize(
    "rest",
    ["?k={}", "?k-1={}", "?{}", "?a={0}&a={0}", " -d k={}", """ --json '{{"a":{{"b":["{}"]}}}}'"""],
)
@pytest.mark.parametrize("key", ["9f86d081884c7d659a2feaa0c55ad015", "sk_live_abcdefgh12"])
def test_a_value_shaped_like_a_key_is_not_copied(rest, key):
    draft = only_draft("curl", f"curl {URL}{rest.format(key)}")
    assert key not in repr([draft.values, draft.notes])


def test_variables_are_never_expanded(monkeypatch):
    monkeypatch.setenv("TOKEN", "from-the-environment")
    draft = only_draft("curl", f'curl {URL} -H "Authorization: Bearer $TOKEN" -H "X-A: $(id)" -H \'X-B: $text\'')
    assert draft.values["settings"]["headers"] == {"Authorization": "Bearer $TOKEN", "X-A": "$(id)", "X-B": "$text"}
    assert ["$TOKEN" in draft.notes[0], "$(id)" in draft.notes[1], len(draft.notes)] == [True, True, 2]


def test_a_user_with_a_variable_suggests_a_credential():
    draft = only_draft("curl", f"curl {URL} -u ana:$CLAVE")
    assert "headers" not in draft.values["settings"]
    assert draft.credential["kind"] == "basic"


@pytest.mark.parametrize(
    ("rest", "named"),
    [
        ("-k", "--insecure"),
        ("-b cookies.txt", "archivo de cookies"),
        ("-H 'Host: otro.example.com'", "Host"),
        ("-H 'Authorization: Bearer {{token}}'", "variable"),
        ("-d año=2026", "«año»"),
        ("-G -d page-size=5", "«page-size» quedó fijo"),
        ("| jq .", "jq"),
    ],
)
def test_what_is_left_out_is_named(rest, named):
    assert any(named in note for note in only_draft("curl", f"curl {URL} {rest}").notes)


@pytest.mark.parametrize(
    ("rest", "named"),
    [
        (f"{URL} -F a=1", "multipart"),
        (f"{URL} -d @datos.json", "archivo"),
        (f"{URL} --data-urlencode a@datos.txt", "archivo"),
        (f"{URL} -H @headers.txt", "archivo"),
        (f"{URL} --digest -u a:b", "--digest"),
        (f"{URL} --frobnicate 1", "--frobnicate"),
        (f"{URL} -H", "-H"),
        (f"{URL} -I", "HEAD"),
        (f"{URL} -X GET -d a=1", "GET con cuerpo"),
        (f"{URL} --json '[1]'", "lista"),
        (f"{URL} --json '{{\"a\":1,}}'", "Sobra una coma"),
        (f'{URL} --json "{{\\"a\\":$N}}"', "$N"),
        (f"{URL} -H 'Content-Type: text/xml' -d '<a/>'", "text/xml"),
        (f"{URL}/{{a,b}}", "varias solicitudes"),
        ("$BASE/pedidos", "$BASE"),
        ("'{{baseUrl}}/pedidos'", "{{baseUrl}}"),
        ("http://localhost:8000/pedidos", "pública"),
        ("http://api.example.com:8080/pedidos", "https://"),
        ("-s", "falta la URL"),
    ],
)
def test_what_cannot_be_represented_is_named(rest, named):
    assert named in only_reason("curl", f"curl {rest}")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (" \n", "required"),
        (f"curl '{URL}", "open_quote"),
        (f"curl “{URL}”", "curly"),
        (f"curl {URL} -d @- <<EOF\n{{}}\nEOF", "heredoc"),
        (f"Invoke-WebRequest -Uri '{URL}'", "not_curl"),
        (URL, "not_curl"),
        (f"curl {URL}\n" * 51, "too_many"),
        (f"curl {URL}" + " -s" * 500, "too_many"),
        ("curl \x00", "invalid_characters"),
        ("ñ" * (MAX_DOCUMENT_BYTES // 2 + 1), "too_large"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_unreadable_text_is_refused(text, code):
    with pytest.raises(ValidationError) as refusal:
        import_text("curl", text)
    assert refusal.value.error_dict["text"][0].code == code


def test_several_commands_get_different_names():
    drafts = import_text("curl", f"curl {URL} && curl {URL}; curl {URL}").drafts
    assert [draft.values["function_name"] for draft in drafts] == [f"consultar_pedidos{n}" for n in ("", "_2", "_3")]
