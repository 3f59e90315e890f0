import gzip
import json
import ssl
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_args

import pytest
import trustme
from anthropic.types import Model
from openai.types import ChatModel

from agents.providers import SUGGESTED_MODELS, CustomerText, ProviderError, transport
from tests.agents.providers.helpers import ask_with, choice_for
from tests.support.model_server import ModelServer, drip, fail, raw, say
from tests.support.stack import ROOT


@pytest.fixture
def operator_environment(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "WORKSPACE_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "del-operador")
        monkeypatch.setenv(f"ANTHROPIC_{name}", "del-operador")
    headers = ("authorization", "X-Api-Key", "X-Otro", "Anthropic-Workspace-Id")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "\n".join(f"{header}: del-operador" for header in headers))


def test_only_the_chosen_key_is_sent(server, choice, operator_environment):
    key = uuid.uuid4().hex
    ask_with(replace(choice, api_key=f" {key}\n"))
    assert server.requests[0].headers["Authorization"] == f"Bearer {key}"
    assert "del-operador" not in str(server.requests[0].headers)


def test_a_compatible_server_without_a_key_gets_none(server, operator_environment):
    ask_with(choice_for(server, "compatible", key=""))
    assert "Authorization" not in server.requests[0].headers
    assert "del-operador" not in str(server.requests[0].headers)


def test_connections_are_kept_and_cookies_are_not(server, choice):
    server.script(fail(500, headers={"Set-Cookie": "sesion=1; Path=/"}))
    ask_with(choice)
    first, second = server.requests
    assert first.client_port == second.client_port
    assert "Cookie" not in second.headers


def test_https_is_verified_and_keeps_the_deadline(server, monkeypatch):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ModelServer(tls=context) as secure, authority.cert_pem.tempfile() as trusted:
        with pytest.raises(ProviderError, match="No se pudo conectar"):
            ask_with(choice_for(secure, "openai", key="antes"))

        monkeypatch.setenv("SSL_CERT_FILE", trusted)
        with transport.shared_client.__wrapped__() as trusting:
            monkeypatch.setattr(transport, "shared_client", lambda: trusting)
            secure.script(say("Seguro"), drip("body"))
            assert ask_with(choice_for(secure, "openai")).text == "Seguro"
            with pytest.raises(ProviderError, match="no respondió a tiempo"):
                ask_with(choice_for(secure, "openai"), seconds=0.2)


@pytest.mark.parametrize(("exempt", "proxied"), [("", True), ("127.0.0.1", False)])
def test_the_operators_proxy_is_used_unless_the_host_is_exempt(server, choice, monkeypatch, exempt, proxied):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", exempt)
        with transport.shared_client.__wrapped__() as client:
            monkeypatch.setattr(transport, "shared_client", lambda: client)
            assert ask_with(choice).text == "Hola"
    assert (len(proxy.requests), len(server.requests)) == ((1, 0) if proxied else (0, 1))


def test_a_compressed_answer_is_read(server):
    body = json.dumps({"choices": [{"message": {"content": "Hola ñ"}}]}).encode()
    server.script(raw(gzip.compress(body), {"Content-Encoding": "gzip"}))
    assert ask_with(choice_for(server, "compatible")).text == "Hola ñ"


def test_many_requests_wait_at_once_and_each_gets_its_own_answer(server):
    # Above the HTTP library's default limit of 100 connections.
    texts = [str(number) for number in range(120)]
    everyone = threading.Barrier(len(texts), timeout=25)

    def answer_together(request):
        everyone.wait()
        return say(f"{request.customer_texts[0]} {request.headers['Authorization']}")

    def converse(text):
        return ask_with(choice_for(server, "compatible", key=f"k{int(text) % 3}"), [CustomerText(text)]).text

    server.default = answer_together
    with ThreadPoolExecutor(len(texts)) as pool:
        assert list(pool.map(converse, texts)) == [f"{text} Bearer k{int(text) % 3}" for text in texts]


def test_importing_the_package_loads_no_sdk_and_no_orm():
    code = "import sys, agents.providers; print({'openai', 'anthropic', 'django.db'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"


def test_suggested_models_are_known_to_the_sdks():
    assert set(SUGGESTED_MODELS["openai"]) <= set(get_args(ChatModel))
    assert set(SUGGESTED_MODELS["anthropic"]) <= set(get_args(get_args(Model)[0]))
