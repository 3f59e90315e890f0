import pytest
import requests

from studio.demo.shop import MAX_BODY_BYTES, Shop, origin

TOKEN = "token-de-la-tienda"


@pytest.fixture
def lines():
    return []


@pytest.fixture
def send(lines, tmp_path):
    shop = Shop(port=0, token=TOKEN, report=lines.append)
    shop.start()
    (tmp_path / "ca.pem").write_bytes(shop.ca_pem)
    with requests.Session() as session:
        session.trust_env = False
        session.verify = str(tmp_path / "ca.pem")
        session.headers["Authorization"] = f"Bearer {TOKEN}"
        yield lambda method, path, **options: session.request(method, origin(shop.port) + path, timeout=30, **options)
    shop.stop()


def test_rescheduling_changes_the_order(send):
    assert send("POST", "/pedidos/reprogramar", json={"correo": "ana@example.com", "fecha": "2999-01-02"}).ok
    assert send("GET", "/pedidos?numero=1042").json()["entrega"] == "2999-01-02"
    assert send("GET", "/pedidos?numero=1050").json()["entrega"] != "2999-01-02"


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"headers": {"Authorization": "Bearer otro"}}, 401),
        ({"headers": {"Authorization": None}}, 401),
        ({"data": "no es JSON"}, 400),
        ({"json": {"correo": "", "fecha": "2999-01-02"}}, 404),
        ({"json": {"correo": "ana@example.com", "fecha": "mañana"}}, 400),
        ({"json": {"correo": "ana@example.com", "fecha": "2001-01-01"}}, 409),
        ({"headers": {"Content-Length": str(MAX_BODY_BYTES + 1)}}, 413),
    ],
)
def test_refusals_say_why(send, options, status):
    response = send("POST", "/pedidos/reprogramar", **options)
    assert response.status_code == status
    assert response.json()["error"]


def test_a_request_is_printed_without_the_token_or_control_characters(send, lines):
    send("POST", f"/otra?t={TOKEN}", data="año\x1b[2J\n".encode())
    assert lines == ["POST /otra?t=******** -> 404 año\\x1b[2J\\n"]
