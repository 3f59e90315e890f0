import json

import pytest
from django.core.exceptions import ValidationError

from tests.tools.importers.helpers import SERVER, only_draft, only_reason, plan_for
from tools.importers import import_text
from tools.importers.limits import MAX_DOCUMENT_BYTES
from tools.rules.parameter_schema import model_schema

URL = "https://api.example.com/pedidos"
BODY = '{"numero":"00123","cantidad":2}'
JSON = "Content-Type: application/json"
BASIC = "Authorization: Basic YW5hOmNsYXZl"
CLEAN = f"curl -X POST {URL} -H '{JSON}' -H '{BASIC}' -d '{BODY}'"
ESCAPED = BODY.replace('"', '\\"')
CURLY = "{“numero”:“00123”,“cantidad”:2}"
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
    "windows powershell": CLEAN.replace(BODY, ESCAPED),
    "cmd with doubled quotes": f'curl "{URL}" -H "{JSON}" -H "{BASIC}" -d "{BODY.replace(chr(34), 2 * chr(34))}"',
    "word processor": f"curl \u2013X POST “{URL}” —header \u2018{BASIC}\u2019 \u2013json \u2018{CURLY}\u2019",
    "curly quotes in the body only": CLEAN.replace(BODY, CURLY),
    "postman's comments": CLEAN.replace(BODY, '{\n// el "pedido"\n"numero":"00123", /* y */ "cantidad":2}'),
    "json as plain text": CLEAN.replace("application/json", "text/plain;charset=UTF-8"),
    "linux prompt": f"ana@caja:~/tienda$ {CLEAN}",
    "macos prompt": f"ana@MacBook ~ % {CLEAN}",
    "inline code": f"`{CLEAN}`",
    "markdown link": CLEAN.replace(URL, f"[{URL}]({URL})"),
    "chat link": CLEAN.replace(URL, f"<{URL}>"),
    "zero-width spaces": CLEAN.replace(" -", "\u200b -"),
    "values of one request": CLEAN.replace(URL, f"{URL}?_=1766732400000 -H 'X-Request-Id: 7' -H 'traceparent: 00-1'"),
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
            {"name": "numero", "type": "string", "description": "Digits, written like #####", "required": True},
            {"name": "cantidad", "type": "number", "description": "", "required": True},
        ],
        "bodyTemplate": {"numero": "{{arg.numero}}", "cantidad": "{{arg.cantidad}}"},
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


@pytest.mark.parametrize("blank", ["{numero}", ":numero", "{{numero}}", "<numero>", "[numero]", "$NUMERO", "${NUMERO}"])
def test_a_blank_in_the_path_becomes_a_parameter(blank):
    assert plan_for(only_draft("curl", f"curl {URL}/{blank}/envio"), {"numero": "7"}).url == f"{URL}/7/envio"


def test_a_path_parameter_does_not_swallow_a_body_field():
    draft = only_draft("curl", f"curl -X PUT {URL}/:id -d id=1")
    plan = plan_for(draft, {"id_2": "7", "id": 8})
    assert (plan.url, plan.body) == (f"{URL}/7", "id=8")


def test_a_manuals_id_in_capitals_becomes_a_parameter():
    assert settings_of(f"curl {URL}/ORDER_ID.json")["endpointUrl"] == f"{URL}/{{order_id}}.json"


@pytest.mark.parametrize(
    ("path", "name", "is_record"),
    [
        ("/api/v2/pedidos/1042", "consultar_pedidos", True),
        ("/clientes/ana-perez/turnos", "consultar_clientes_turnos", True),
        ("/buscar/ana@example.com", "consultar_buscar", True),
        ("/admin/api/2025-01/orders.json", "consultar_admin_orders", False),
        ("/clientes/buscar", "consultar_clientes_buscar", False),
        ("/clientes/{id}", "consultar_clientes", False),
    ],
)
def test_a_record_in_the_path_is_pointed_out_and_kept_from_the_model(path, name, is_record):
    draft = only_draft("curl", f"curl https://api.example.com{path}")
    assert draft.values["function_name"] == name
    assert "ana" not in draft.values["description"]
    assert any("La ruta parece" in note for note in draft.notes) == is_record


@pytest.mark.parametrize(
    ("name", "value", "description"),
    [
        ("nombre", "Ana Pérez", ""),
        ("correo", "ana@example.com", "Format: an e-mail address"),
        ("telefono", "+54 11 5555-0100", "Digits, written like +## ## ####-####"),
        ("nacimiento", "1980-03-25", "Format: YYYY-MM-DD"),
        ("nacimiento", "25/03/1980", "Format: DD/MM/YYYY"),
        ("inicio", "2026-12-25T10:30:00-03:00", "Format: YYYY-MM-DDTHH:MM:SS±HH:MM"),
        ("hora", "9:30", "Format: HH:MM"),
        ("id", "eq.1042", "Format: eq.<value>"),
        ("currency", "ARS", "Example: ARS"),
    ],
)
def test_the_model_reads_a_values_layout_and_not_a_customers_data(name, value, description):
    (row,) = settings_of(f"curl {URL} --json '{json.dumps({name: value})}'")["parameters"]
    assert row["description"] == description


def test_a_document_number_stays_text_since_the_next_may_start_with_zero():
    assert types_of(f"curl {URL} -d dni=30123456 -d cantidad=2") == {"dni": "string", "cantidad": "number"}


@pytest.mark.parametrize(
    ("rest", "sent"),
    [
        ("/{}", "/ana%40example.com"),
        ("?correo={}", "?correo=ana%40example.com"),
        ("?token={}", "?token=ana%40example.com"),
        (" -d a={}", "a=ana%40example.com"),
        (""" --json '{{"a":[{{"b":["{}"]}}]}}'""", '{"a":[{"b":["ana@example.com"]}]}'),
    ],
)
def test_a_contact_placeholder_stays_the_servers_at_any_depth(rest, sent):
    draft = only_draft("curl", f"curl {URL}{rest.format('{{contact.email}}')}")
    assert not model_schema(draft.values["settings"])["properties"]
    plan = plan_for(draft, {}, email="ana@example.com")
    assert plan.url + (plan.body or "") == URL + sent


@pytest.mark.parametrize(
    ("written", "only_reads"),
    [
        ('# uno\nquery A($n: Int) {\n  pedido(n: "} mutation #1  a") {\nid\ntotal}}', True),
        ("fragment F on P {id} {pedidos {...F} }", True),
        ("mutation { anular { id } }", False),
        ("query A { a } mutation B { b }", False),
    ],
)
def test_the_model_cannot_write_the_graphql_query(written, only_reads):
    example = {"query": written, "operationName": "A", "variables": {"n": 1}}
    draft = only_draft("curl", f"curl {URL} --json '{json.dumps(example)}'")
    sent = json.loads(plan_for(draft, {"query": "mutation { borrar }", "operationName": "B", "n": 2}).body)
    assert sent == example | {"variables": {"n": 2}}
    settings = draft.values["settings"]
    assert (settings["errorWhen"], settings.get("readOnly", False)) == ("errors", only_reads)
    assert "parameters" not in settings_of(f"curl -G {URL} --data-urlencode 'query={written}'")


def test_the_model_cannot_choose_a_json_rpc_method():
    example = {"jsonrpc": "2.0", "method": "call", "params": {"service": "object", "id": 1, "args": [2, "<key>"]}}
    settings = settings_of(f"curl {URL} --json '{json.dumps(example)}'")
    params = {"service": "object", "id": "{{arg.id}}", "args": ["{{arg.args}}", "{{secret}}"]}
    assert (settings["bodyTemplate"], settings["errorWhen"]) == (example | {"params": params}, "error")


@pytest.mark.parametrize(
    ("rest", "secret", "sent"),
    [
        (""" --json '{"api_key":"hunter22"}'""", "hunter22", '{"api_key":"hunter22"}'),
        (""" --json '{"auth":[{"password":"hunter22"}]}'""", "hunter22", '{"auth":[{"password":"hunter22"}]}'),
        (" -d token=12345678", "12345678", "token=12345678"),
        (' -d "api_key=$CLAVE"', "", "api_key=el-secreto"),
        ("/bot123:hunter22/sendMessage", "123:hunter22", "/bot123:hunter22/sendMessage"),
        ("/bot$TOKEN/sendMessage", "", "/botel-secreto/sendMessage"),
        ("/rest/1/hunter22abc/crm.lead.add.json", "hunter22abc", "/rest/1/hunter22abc/crm.lead.add.json"),
    ],
)
def test_a_key_in_the_body_or_the_path_comes_from_a_credential(rest, secret, sent):
    draft = only_draft("curl", f"curl {SERVER}{rest}")
    assert (draft.credential["kind"], draft.secret) == ("placeholder", secret)
    assert "hunter22" not in repr([draft, draft.values]) and "parameters" not in draft.values["settings"]
    plan = plan_for(draft, {})
    assert plan.url + (plan.body or "") == SERVER + sent


def test_for_a_script_a_key_written_in_the_path_stays_with_a_note():
    draft = only_draft("curl", f"curl {SERVER}/bot123:hunter22/getMe", for_form=False)
    assert (draft.credential, plan_for(draft, {}).url) == (None, f"{SERVER}/bot123:hunter22/getMe")
    assert "Pásala a una credencial" in draft.notes[0]


def test_for_a_script_a_nested_object_is_one_argument_unless_it_holds_contact_data():
    example = {"envio": {"calle": "Sur", "piso": 1}, "cliente": {"nombre": "Ana", "correo": "{{contact.email}}"}}
    draft = only_draft("curl", f"curl {URL} --json '{json.dumps(example)}'", for_form=False)
    plan = plan_for(draft, {"envio": {"calle": "Norte"}, "cliente_nombre": "Eva"}, email="eva@example.com")
    expected = {"envio": {"calle": "Norte"}, "cliente": {"nombre": "Eva", "correo": "eva@example.com"}}
    assert json.loads(plan.body) == expected


@pytest.mark.parametrize("for_form", [True, False])
def test_the_model_chooses_neither_the_field_nor_the_operator_of_a_filter_on_the_contact(for_form):
    example = {
        "filterGroups": [{"filters": [{"propertyName": "email", "operator": "EQ", "value": "{{contact.email}}"}]}]
    }
    settings = only_draft("curl", f"curl {URL} --json '{json.dumps(example)}'", for_form=for_form).values["settings"]
    assert settings["bodyTemplate"] == example and "parameters" not in settings


def test_in_an_odoo_call_the_model_fills_only_the_values_to_compare():
    def call(key, number):
        domain = ["&", ["name", "=", number], ["partner_id.email", "=", "{{contact.email}}"]]
        arguments = ["db", 2, key, "sale.order", "search_read", [domain]]
        return {"jsonrpc": "2.0", "params": {"service": "object", "method": "execute_kw", "args": arguments}}

    draft = only_draft("curl", f"curl {URL} --json '{json.dumps(call('hunter22', 'S42'))}'")
    assert (draft.values["settings"]["bodyTemplate"], draft.secret) == (call("{{secret}}", "{{arg.name}}"), "hunter22")


def test_a_list_that_the_model_writes_whole_gets_a_note():
    draft = only_draft("curl", f"""curl {URL} --json '{{"items":[{{"sku":"A","precio":10}}]}}'""")
    assert "toda la lista «items»" in draft.notes[0]


def test_a_secretary_is_no_secret():
    assert types_of(f"curl {URL}?secretaria=Ana -d secretary=Eva") == {"secretaria": "string", "secretary": "string"}


def test_of_several_keys_the_plainest_gets_the_credential_and_the_others_are_named():
    draft = only_draft("curl", f"curl {URL} -d app_id=7a -d api_key=uno -d client_secret=dos")
    assert draft.values["settings"]["bodyTemplate"] == {"app_id": "{{arg.app_id}}", "api_key": "{{secret}}"}
    assert all(any(f"«{name}»" in note for note in draft.notes) for name in ("app_id", "api_key", "client_secret"))


def test_an_idempotency_key_is_ours_in_a_header_and_in_the_body():
    plan = plan_for(only_draft("curl", f"curl {URL} -H 'X-Idempotency-Key: 7' -d idempotency_key=a7"), {})
    assert (plan.headers["X-Idempotency-Key"], plan.body) == ("la-clave", "idempotency_key=la-clave")


def test_each_position_of_a_row_is_a_parameter():
    draft = only_draft("curl", f"""curl {URL} --json '{{"values":[["Ana","+51"]]}}'""")
    assert plan_for(draft, {"values": "Eva", "values_2": "+52"}).body == '{"values":[["Eva","+52"]]}'


def test_a_search_named_query_stays_a_parameter():
    assert types_of(f"curl {URL}?query=zapatillas") == {"query": "string"}


def test_postmans_leftover_body_on_a_get_is_dropped():
    assert settings_of(f"curl -X GET {URL} -H '{JSON}' -d '{{ }}'") == settings_of(f"curl {URL}")


def test_apps_script_follows_redirects_without_being_asked():
    assert settings_of("curl https://script.google.com/macros/s/abc/exec")["followRedirects"] is True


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
        ("-G -d pretty", "«pretty» quedó fijo"),
        ("| jq .", "jq"),
        ("-H 'Authorization: ••••••'", "oculto"),
        ("-H 'Authorization: Bearer ********'", "oculto"),
        ("-H 'Authorization: Bearer TEST-7719*********1234'", "se copió oculto"),
        ("-H 'X-Cliente: {{contact.email}}'", "nunca en un header"),
        ("-H 'X-Request-Id: 7'", "debe cambiar"),
        ("-H 'Authorization: Bearer YOUR_TOKEN'", "YOUR_TOKEN tal cual"),
        ("-H 'X-Token: {access_token}'", "{access_token} tal cual"),
        ("-b sid=1", "sesión"),
        ("-d fecha=05/06/2026", "el día o el mes"),
        ("-G -d consumer_key=a -d consumer_secret=b", "«consumer_secret» parece otra clave"),
    ],
)
def test_what_is_left_out_is_named(rest, named):
    assert any(named in note for note in only_draft("curl", f"curl {URL} {rest}").notes)


@pytest.mark.parametrize(
    ("rest", "named"),
    [
        (f"{URL} -F a=@foto.jpg", "sube un archivo"),
        (f"{URL} -F 'a=1;type=text/csv'", "nombre=valor"),
        (f"{URL} -F a=1 -d b=2", "mezcla"),
        (f"{URL} -d @datos.json", "archivo"),
        (f"{URL} --data-urlencode a@datos.txt", "archivo"),
        (f"{URL} -H @headers.txt", "archivo"),
        (f"{URL} --digest -u a:b", "--digest"),
        (f"{URL} --frobnicate 1", "--frobnicate"),
        (f"{URL} -H", "-H"),
        (f"{URL} -I", "HEAD"),
        (f"{URL} -X GET -d a=1", "GET con cuerpo"),
        (f"{URL} --json null", "ningún valor"),
        (f"""{URL} --json '{{"a":"{{{{contact.email}}}} {{{{contacto.dni}}}}"}}'""", "No existe el marcador"),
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
        (f"curl “{URL}", "curly"),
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
