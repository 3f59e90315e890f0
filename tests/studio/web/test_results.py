import csv
from decimal import Decimal
from html import unescape

import pytest
from django.test import Client

from agents.conversations.services import conversation_start, conversation_update
from agents.usage.services import budget_set
from tests.agents.usage.helpers import spend
from tests.support.builders import make_agent, start_chat
from tests.support.pages import resubmit, url
from workspaces.actors import SYSTEM
from workspaces.alerts.models import Alert
from workspaces.models import Membership
from workspaces.scoping import in_workspace
from workspaces.services import workspace_update


def words(response):
    assert response.status_code == 200
    return unescape(response.text).replace("\xa0", " ")


def test_an_unknown_price_is_shown_as_such_and_entered_from_the_page(studio, workspace):
    agent, address = make_agent(workspace), url(workspace, "usage")
    assert "Sin actividad" in words(studio.get(address))
    spend(workspace, (2_000_000, 0, 0, 0), "own:llama/4", own_key=True, agent_id=agent.pk)
    form = f"{url(workspace, 'price-create')}?modelo=own%3Allama%2F4"
    page = words(studio.get(address))
    assert ("Desconocido" in page, "US$ 0" in page, form in page) == (True, False, True)

    resubmit(studio, form, input="0,75", output="3")

    assert "US$ 1,50" in words(studio.get(address))
    assert "ya tiene un precio" in resubmit(studio, form, input="1", output="1").text


def test_one_agents_figures_can_be_seen_alone(studio, workspace):
    first, second = make_agent(workspace), make_agent(workspace, name="Agenda")
    spend(workspace, agent_id=first.pk)
    spend(workspace, (1000, 0, 0, 0), agent_id=second.pk)
    page = words(studio.get(url(workspace, "usage"), {"agente": second.pk}))
    assert ("US$ 0,0020" in page, "Ventas" in page) == (True, False)
    assert studio.get(url(workspace, "usage"), {"mes": "2027-13"}).status_code == 404


@pytest.mark.parametrize(("country", "delimiter", "cost"), [("AR", ";", "0,100000"), ("MX", ",", "0.100000")])
def test_the_csv_suits_the_countrys_excel_and_keeps_names_as_text(studio, workspace, country, delimiter, cost):
    workspace_update(workspace=workspace, changes={"country": country}, actor=SYSTEM)
    agent = make_agent(workspace, name='=SUMA(1;2), "ñ"')
    start_chat(agent)
    conversation_start(agent=agent, contact=None, is_test=True, actor=SYSTEM)
    spend(workspace, agent_id=agent.pk)
    spend(workspace, model="own:llama", agent_id=agent.pk, is_test=True)

    content = studio.get(url(workspace, "usage-csv")).content

    assert content.startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(content.decode("utf-8-sig").splitlines(), delimiter=delimiter)
    assert [(row["Agente"], row["Uso"], row["Conversaciones nuevas"], row["Costo estimado (USD)"]) for row in rows] == [
        (f"'{agent.name}", "Clientes", "1", cost),
        (f"'{agent.name}", "Pruebas", "1", "desconocido"),
    ]


@pytest.mark.parametrize(
    ("typed", "stored"), [("7,50", "7.5"), ("US$ 20.5", "20.5"), ("", None), ("1.000", "5"), ("0", "5"), ("-3", "5")]
)
def test_a_budget_is_read_as_people_type_it_and_a_doubtful_one_is_refused(studio, workspace, typed, stored):
    budget_set(workspace=workspace, monthly_budget=5, actor=SYSTEM)
    response = resubmit(studio, url(workspace, "budget-settings"), monthly_budget=typed)
    workspace.refresh_from_db()
    assert (workspace.monthly_budget, "errorlist" in response.text) == (stored and Decimal(stored), stored == "5")


@pytest.mark.parametrize("role", ["viewer", "operator", None])
def test_all_workspaces_shows_of_each_what_the_role_there_allows(studio, workspace, other_workspace, owner, role):
    assert "Todos tus espacios" not in studio.get(url(workspace, "usage")).text
    spend(workspace)
    with in_workspace(other_workspace.pk):
        if role:
            Membership.objects.create(workspace=other_workspace, user=owner, role=role)
        spend(other_workspace, (35_000, 0, 0, 0))
        Alert.objects.create(workspace=other_workspace, kind="tool_failing", title="«Agendar» falla", path="/")
        chat = start_chat(make_agent(other_workspace))
        conversation_update(conversation=chat, changes={"mode": "human"}, actor=SYSTEM)

    page = words(studio.get(url(workspace, "all-workspaces")))

    assert "US$ 0,10" in page and "Sin alertas" in page
    assert ("Clínica Vecina" in page, "Desde hace" in page) == (bool(role), bool(role))
    assert ("US$ 0,07" in page, "«Agendar» falla" in page) == (role == "viewer", role == "viewer")


def test_an_operator_has_no_results_in_the_sidebar(workspace, operator):
    client = Client()
    client.force_login(operator)
    spend(workspace)
    page = words(client.get(url(workspace, "all-workspaces")))
    assert ("Resultados" in page, "US$" in page) == (False, False)
