import pytest

from tools.causes import likely_cause
from tools.models import Outcome, ToolCall


def test_every_failure_has_a_cause_of_its_own_and_nothing_else_has_one():
    causes = {outcome: likely_cause(ToolCall(outcome=outcome)) for outcome in Outcome.values}

    assert {outcome for outcome, cause in causes.items() if not cause} == {"queued", "sending", "success"}
    assert len(set(causes.values())) == len(causes) - 2


@pytest.mark.parametrize(
    ("status", "words"),
    [(301, "URL final"), (401, "token"), (404, "ruta"), (418, "Lee su respuesta"), (500, "registros"), (503, "caído")],
)
def test_an_endpoints_error_is_explained_by_its_status(status, words):
    assert words in likely_cause(ToolCall(outcome="http_error", status_code=status))
