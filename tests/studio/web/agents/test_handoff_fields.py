import pytest

from agents.diagnostics import diagnose
from agents.models import Agent
from tests.support.builders import make_agent
from tests.support.pages import form_data, resubmit, url


def test_the_handover_is_saved_named_in_the_history_and_kept_by_an_untouched_form(studio, workspace):
    agent = make_agent(workspace)
    address = url(workspace, "agent-edit", agent.pk)
    resubmit(studio, address, handoff="on", handoff_message="Ya vamos.\r\nDe 9 a 18.", return_after_minutes=" 30 ")
    resubmit(studio, address)

    agent.refresh_from_db()
    saved = (agent.handoff, agent.handoff_on_failure, agent.handoff_message, agent.return_after_minutes, agent.version)
    assert saved == (True, False, "Ya vamos.\nDe 9 a 18.", 30, 2)
    assert "Minutos hasta volver al agente" in studio.get(url(workspace, "agent-history", agent.pk)).text


@pytest.mark.parametrize("typed", [{"return_after_minutes": each} for each in ("0", "media hora", "9" * 30)])
def test_a_wrong_time_is_refused_beside_its_field_and_kept(studio, workspace, typed):
    page = resubmit(studio, url(workspace, "agent-edit", make_agent(workspace).pk), **typed)
    assert 'id="id_return_after_minutes_error"' in page.text
    assert (typed.items() <= form_data(page).items(), Agent.objects.get().version) == (True, 1)


def test_a_prompt_need_not_name_the_transfer_function(workspace):
    assert "not_mentioned" not in [problem.code for problem in diagnose(make_agent(workspace, handoff=True))]
