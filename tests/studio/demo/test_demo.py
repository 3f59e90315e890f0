"""`demo` as a real process, from its first line to a request at the shop."""

import re
import socket

import pytest

from tests.studio.runtime.probe.watching import ENV, get
from tests.support.model_server import call, say
from tests.support.stack import Stack, env_for

pytestmark = pytest.mark.stack

CHANGE_PASSWORD = """
from workspaces.models import User
user = User.objects.get()
assert user.check_password({old!r})
user.set_password("otra-clave-larga")
user.save()
"""


def start_demo(stack):
    return stack.launch("demo", "--port", stack.port, ready="Ctrl-C stops the demo").wait_until_ready()


def chat(stack, *texts):
    return get(f"{stack.url}/chat", params={"text": texts}).text


def shop_port(demo):
    return int(re.search(r"https://127.0.0.1:(\d+)", demo.log)[1])


def test_the_simulator_reaches_the_shop_even_after_its_port_was_taken():
    with Stack(embedded=True, serve=False, empty=True, env=ENV) as stack:
        demo = start_demo(stack)
        assert stack.url in demo.log
        assert "demo@example.com" in demo.log
        password, port = re.search(r"Password: (\S+)", demo.log)[1], shop_port(demo)
        assert "Café Aurora" in get(re.search(r"chat is at (\S+)", demo.log)[1]).text
        address, token = re.search(r"(\S+)#token=(\S+)", demo.log).groups()
        assert get(f"{address}mensajes/", headers={"X-Visitor-Token": token}).status_code == 200
        assert "already running" in stack.manage("demo", "--port", 0, check=False).stderr
        assert demo.stop() == 0

        stack.python(CHANGE_PASSWORD.format(old=password))
        with socket.create_server(("127.0.0.1", port)):
            demo.start()
        assert shop_port(demo) != port
        assert password not in demo.log
        assert "you changed it" in demo.log

        assert chat(stack, '/consultar_pedido {"numero": "1042"}') == "done"
        assert "shop: GET /pedidos?numero=1042 -> 200" in demo.log
        assert (stack.folder / "data/demo/shop.token").read_text() not in demo.log
        assert "Traceback" not in demo.log


def test_a_providers_model_books_after_a_confirmation_on_postgresql_and_redis(model_server):
    arguments = {"fecha": "2999-01-02", "correo": "otra@example.com"}
    model_server.script(*[call("reprogramar_entrega", arguments)] * 2, say("Listo."))
    env = {name: value for name, value in env_for(model_server=model_server).items() if name.startswith("OPENAI_")}
    with Stack(serve=False, workers=0, env=env | ENV) as stack:
        demo = start_demo(stack)
        assert chat(stack, "Que llegue el 2 de enero") == "done"
        assert "shop: POST" not in demo.log
        assert chat(stack, "Que llegue el 2 de enero", "Sí") == "done"
        assert re.search(r'shop: POST /pedidos/reprogramar -> 200 .*"ana@example.com"', demo.log)
        assert "2999-01-02" in model_server.requests[-1].results[-1]
        assert demo.stop() == 0
