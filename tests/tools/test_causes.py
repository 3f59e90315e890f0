import pytest

from tests.support.builders import make_tool, run
from tests.support.endpoint import Endpoint, certificate_without_its_chain
from tools.causes import likely_cause
from tools.models import Outcome, ToolCall


def test_every_failure_has_a_cause_of_its_own_and_nothing_else_has_one():
    causes = {outcome: likely_cause(ToolCall(outcome=outcome)) for outcome in Outcome.values}

    assert {outcome for outcome, cause in causes.items() if not cause} == {"queued", "sending", "success", "asked"}
    assert len(set(causes.values())) == len(causes) - 3


@pytest.mark.parametrize(
    ("status", "words"),
    [(301, "URL final"), (401, "token"), (404, "ruta"), (418, "Lee su respuesta"), (500, "registros"), (503, "caído")],
)
def test_an_endpoints_error_is_explained_by_its_status(status, words):
    assert words in likely_cause(ToolCall(outcome="http_error", status_code=status))


@pytest.mark.parametrize(
    ("status", "location", "words"),
    [
        (301, "https://u:p@www.example.com/clave-de-pedidos/a?key=9", "Redirige a: https://www.example.com/********/a"),
        (308, "/pedidos/", "Redirige a: /pedidos/"),
        (302, "https://script.googleusercontent.com/macros/echo?k=1", "«Seguir redirecciones» en la herramienta."),
    ],
)
def test_a_redirect_shows_where_it_points_and_no_secret(workspace, endpoint, worker, status, location, words):
    endpoint.respond(status=status, headers={"Location": location})

    record = run(make_tool(workspace, endpoint.url("/pedidos"), headers={"X-Key": "clave-de-pedidos"}), {})

    assert likely_cause(record).endswith(words)
    assert record.result == f'{{"status":"error","error":"Endpoint returned {status}: "}}'


def test_a_missing_intermediate_certificate_is_named(workspace, endpoint, worker, settings):
    with Endpoint(certificate=certificate_without_its_chain()) as careless:
        settings.EGRESS_ALLOW = [careless.host_port]
        record = run(make_tool(workspace, careless.url("/pedidos")), {})

    assert (record.outcome, "certificado intermedio" in likely_cause(record)) == ("tls_error", True)
