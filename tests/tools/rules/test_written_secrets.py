import pytest

from tests.tools.helpers import refused
from tools.rules.written_secrets import masked, masked_url, masks_in, secrets_in, with_kept_secrets

HOST = "https://api.example.com"
RANDOM = "x7Kq92LmPz04vBn81RtY5wEs"


@pytest.mark.parametrize(
    ("address", "secret"),
    [
        ("/p?v=1&api_key=<>&x=a%20b", "sk_live_99"),
        ("/p?accessToken=<>", "abc%2B777+xyz"),
        ("/p?clave=<>", "abc777xyz"),
        ("/p?contrase%C3%B1a=<>", "hola"),
        ("/p?code=<>", RANDOM * 2),
        ("/p?x=<>", "shpat_" + RANDOM),
        ("/bot<>/sendMessage", "123456789:AA" + RANDOM),
        ("/instances/7/token/<>/send-text", "A1B2C3D4"),
        ("/api/webhooks/1234567890123456789/<>", RANDOM),
        ("/macros/s/<>/exec", "AKfycb" + RANDOM),
        ("/webhook/<>", "3f2b8c1e-9a4d-4e7b-b1c6-0d5e8f7a2c93"),
        ("/<>/v2/mcp", RANDOM),
    ],
)
def test_a_secret_in_a_url_is_masked_and_the_mask_keeps_it(address, secret):
    stored, shown = ({"endpointUrl": HOST + address.replace("<>", text)} for text in (secret, "********"))
    assert masked(stored) == shown
    assert (len(masks_in(shown)), secrets_in(shown)) == (1, [])
    assert with_kept_secrets(shown, stored) == stored


@pytest.mark.parametrize(
    "address",
    [
        "",
        "/p?",
        "/p?numero=1042&&vacio=&solo",
        "/p?max_tokens=1000&token_type=bearer&pageToken=abc777xyz&auth=true",
        "/p?key=pedidos&clave=1042&clave_producto=AB12345&code=VERANO2026",
        f"/v4/spreadsheets/{RANDOM}/values",
        "/webhook/consultarPedidoV2",
        "/webhook/consultar-pedidos-2026",
        "/oauth/token/introspection",
        "/token/{numero_de_token1}/bot{{secret}}",
    ],
)
def test_an_ordinary_url_is_left_alone(address):
    assert masked_url(HOST + address) == HOST + address


def test_secrets_are_found_at_any_depth_of_a_template_but_not_in_placeholders():
    def settings(password, key):
        body = {"auth": [{"password": password}], "query": f'pagos(key: "{key}")', "token": "{{arg.token}}"}
        return {"endpointUrl": HOST, "bodyTemplate": body, "boundParameters": [{"name": "pwd", "value": "{{secret}}"}]}

    stored = settings(123456, "sk_live_99")
    assert masked(stored) == settings("********", "********")
    assert with_kept_secrets(masked(stored), stored) == stored


def test_the_key_in_a_hosted_mcp_servers_address_is_masked():
    assert masked_url(f"https://mcp.example.com/{RANDOM}/hojas") == "https://mcp.example.com/********/hojas"


@pytest.mark.parametrize(
    ("value", "is_secret"),
    [
        ('{"cuenta": [{"apiKey": "abc777xyz"}], "de": "{{contact.email}}"}', True),
        ('{"cuenta": 7, "token": "{{contact.dni}}"}', False),
        ("{sin cerrar", False),
    ],
)
def test_a_bound_parameter_whose_json_holds_a_secret_is_masked_whole(value, is_secret):
    stored = {"endpointUrl": HOST, "boundParameters": [{"name": "meta", "value": value}]}
    assert masked(stored)["boundParameters"][0]["value"] == ("********" if is_secret else value)
    assert with_kept_secrets(masked(stored), stored) == stored


def test_a_mask_does_not_keep_a_secret_in_a_place_where_it_would_be_shown():
    stored = {"endpointUrl": f"{HOST}/webhook/{RANDOM}"}
    assert refused(with_kept_secrets, {"endpointUrl": f"{HOST}/pedidos/********"}, stored).code == "retype"
