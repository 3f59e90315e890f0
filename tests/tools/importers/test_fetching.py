import threading

import pytest
from django.core.exceptions import ValidationError

from tests.support.endpoint import Reply, hang, hang_up
from tests.support.pages import form_data, url
from tests.tools.importers.helpers import document
from tools.importers import fetching
from tools.importers.limits import MAX_DOCUMENT_BYTES
from tools.models import Tool


def refusal_of(workspace, address):
    with pytest.raises(ValidationError) as refusal:
        fetching.document_fetch(workspace=workspace, url=address)
    return refusal.value.error_dict["url"][0].code


def test_a_worker_fetches_the_largest_document_through_a_redirect(workspace, endpoint, worker, monkeypatch):
    text, senders, send = document().ljust(MAX_DOCUMENT_BYTES), [], fetching.send
    monkeypatch.setattr(fetching, "send", lambda *args: senders.append(threading.current_thread()) or send(*args))
    endpoint.handler = lambda received: Reply(text) if received.path == "/b" else Reply("", 301, {"Location": "/b"})
    assert fetching.document_fetch(workspace=workspace, url=f" {endpoint.url('/a')}#/pedidos ") == text
    assert len(senders) == 2 and threading.current_thread() not in senders


def test_each_failure_has_its_reason(workspace, endpoint, worker, monkeypatch):
    answers = [
        (Reply("", 404), "bad_status"),
        (Reply("", 302, {"Location": "/"}), "bad_status"),
        (Reply("<!doctype html>"), "web_page"),
        (Reply(" " * (MAX_DOCUMENT_BYTES + 1)), "too_large"),
        (hang_up(None), "connection"),
    ]
    for reply, code in answers:
        endpoint.handler = lambda received, reply=reply: reply
        assert refusal_of(workspace, endpoint.url()) == code
    monkeypatch.setattr(fetching, "MAX_FETCH_SECONDS", 0.2)
    endpoint.handler = hang
    assert refusal_of(workspace, endpoint.url()) == "timeout"


def test_the_address_rule_holds_for_the_url_and_for_a_redirect(workspace, endpoint, worker):
    # The same server, under a name that is not exempt.
    private = f"https://127.0.0.1:{endpoint.port}/privado"
    endpoint.respond("", 302, {"Location": private})
    assert (refusal_of(workspace, private), refusal_of(workspace, endpoint.url())) == ("not_public", "blocked")
    assert [received.path for received in endpoint.requests] == ["/"]


def test_studio_creates_what_was_reviewed_on_the_documents_own_host(studio, workspace, endpoint, worker):
    page, address = url(workspace, "tool-import"), endpoint.url("/docs/openapi.json")
    endpoint.respond("hola")
    assert "No es un documento OpenAPI" in studio.post(page, {"url": address}).context["form"].errors["url"][0]
    endpoint.respond(document(servers=[{"url": "/v1"}]))
    shown = studio.post(page, {"url": address})
    assert "no indica el dominio" in shown.text
    review = form_data(shown)
    endpoint.reset()
    assert form_data(studio.post(page, review | {"back": ""}))["url"] == address
    assert studio.post(page, review).status_code == 302
    assert Tool.objects.get().settings["endpointUrl"] == endpoint.url("/v1/pedidos") and not endpoint.requests
