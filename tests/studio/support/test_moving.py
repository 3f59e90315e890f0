from django.contrib.admin.models import LogEntry
from playwright.sync_api import expect

from agents.models import Agent
from tests.studio.support.pages import url
from tests.support.builders import make_agent, make_tool
from tests.support.people import PASSWORD
from workspaces.models import User
from workspaces.scoping import in_workspace


def test_an_agent_is_moved_after_a_page_that_lists_what_it_loses(page, site, workspace, other_workspace):
    agent = make_agent(workspace)
    make_tool(workspace, "https://api.example.com/pedidos", agent=agent)
    site.sign_in(page, User.objects.create_superuser("raiz@example.com", PASSWORD))
    page.goto(site.url + url(agent))

    page.get_by_role("button", name="Mover a otro espacio").click()
    expect(page.get_by_role("listitem").filter(has_text="consultar_pedido")).to_be_visible()
    page.locator(".select2-selection").click()
    page.get_by_role("option", name="Clínica Vecina").click()
    page.get_by_label("Copiar allí").check()
    page.get_by_role("button", name="Mover agente").click()

    expect(page.get_by_text("Se movió de «Tienda Aurora» a «Clínica Vecina».")).to_be_visible()
    assert LogEntry.objects.get().user.email == "raiz@example.com"
    with in_workspace(other_workspace.pk):
        assert not Agent.objects.get().links.get().tool.enabled


def test_staff_who_do_not_administer_both_workspaces_are_told_so(support, workspace, other_workspace):
    agent = make_agent(workspace)
    asked = {"action": "move", "_selected_action": agent.pk, "confirmed": "1", "target": other_workspace.pk}

    assert "hay que administrar los dos" in support.post(url(Agent), asked).text
    assert Agent.objects.get() == agent
