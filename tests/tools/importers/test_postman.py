import json

import pytest
from django.core.exceptions import ValidationError

from tests.tools.importers.helpers import (
    SERVER,
    assert_passes_the_rules,
    collection,
    document,
    only_draft,
    only_reason,
    plan_for,
    rows,
)
from tools.importers import import_text


def single(url=SERVER, variable=(), **request):
    return json.dumps({"item": [{"name": "Uno", "request": {"url": url, **request}}], "variable": list(variable)})


def test_each_request_sends_what_postman_would():
    result = assert_passes_the_rules(import_text("postman", collection()))
    arguments = [{"numero": "8", "detalle": True}, {"sku": "A1", "cantidad": 2}, {"texto": "c & d"}, {"n": 3}]
    url = f"{SERVER}/v1/pedidos"
    assert [(plan.method, plan.url, plan.body) for plan in map(plan_for, result.drafts, arguments)] == [
        ("GET", f"{url}/8?detalle=true", None),
        ("POST", url, '{"sku":"A1","cantidad":2}'),
        ("POST", url, "texto=c%20%26%20d"),
        ("POST", url, '{"query":"query($n: Int) { pedido(n: $n) }","variables":{"n":3}}'),
    ]
    assert [(skipped.name, "archivo" in skipped.reason) for skipped in result.skipped] == [("Foto", True)]


def test_names_variables_and_authentication_come_from_the_nearest_folder():
    drafts = import_text("postman", collection()).drafts
    assert [
        (draft.values["name"], draft.credential and draft.credential["kind"], draft.secret) for draft in drafts
    ] == [
        ("Pedidos / Consultar", "bearer", "s3creto"),
        ("Pedidos / Crear", "bearer", "s3creto"),
        ("Notas / Anotar", "header", ""),
        ("Buscar", None, ""),
    ]
    assert (drafts[1].values["settings"]["headers"], drafts[1].headers_to_fill) == ({"X-Version": "2"}, ("X-Sucursal",))
    assert "s3creto" not in repr([(draft, draft.values) for draft in drafts])


def test_an_address_from_an_environment_is_asked_for():
    text = collection(variable=[])
    assert "{{baseUrl}}" in import_text("postman", text).server_problem
    draft = import_text("postman", text, base_url=f"{SERVER}/v2").drafts[1]
    assert draft.values["settings"]["endpointUrl"] == f"{SERVER}/v2/pedidos"


@pytest.mark.parametrize(
    ("auth", "expected"),
    [
        ({"type": "basic", "basic": {"username": "ana", "password": "s3"}}, {"kind": "basic", "username": "ana"}),
        (
            {"type": "apikey", "apikey": rows(key="k", value="s3", **{"in": "query"})},
            {"kind": "query", "key_name": "k"},
        ),
        ({"type": "oauth2", "oauth2": rows(accessToken="s3")}, {"kind": "bearer"}),
        (
            {
                "type": "oauth2",
                "oauth2": rows(grant_type="client_credentials", accessTokenUrl=SERVER, clientSecret="s3"),
            },
            {"kind": "oauth2", "token_url": SERVER},
        ),
    ],
)
def test_authentication_becomes_a_credential(auth, expected):
    draft = only_draft("postman", single(auth=auth))
    assert draft.credential.items() >= expected.items() and draft.secret == "s3"


def test_a_key_in_the_path_is_not_written_into_the_url():
    draft = only_draft("postman", single(SERVER + "/hook/{{token}}", rows(token="s3creto")))
    assert draft.values["settings"]["endpointUrl"] == SERVER + "/hook/{{secret}}"


def test_variables_that_multiply_stop_at_the_limit():
    assert "256 KB" in only_reason("postman", single(SERVER + "/{{a}}", rows(a="{{a}}" * 100)))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (document(), "not_postman"),
        ('{"item": [{"item": []}]}', "no_operations"),
        ('{"item": [' * 30 + "]}" * 30, "too_deep"),
        ("hola", "invalid_syntax"),
    ],
    ids=lambda value: value[:12],
)
def test_unreadable_collections_are_refused(text, code):
    with pytest.raises(ValidationError) as refusal:
        import_text("postman", text)
    assert refusal.value.error_dict["text"][0].code == code
