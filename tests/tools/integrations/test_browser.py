"""From connecting in Chromium to a chat that uses the connection."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.builders import make_agent
from tests.support.gohighlevel_server import LOCATION
from tests.support.model_server import call
from tests.support.tiendanube_server import COST, STORE
from tests.tools.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, SEARCH
from tools.integrations.links import connect_link_create


@pytest.fixture(autouse=True)
def _trust_the_test_servers(page):
    page.context.new_cdp_session(page).send("Security.setIgnoreCertificateErrors", {"ignore": True})


@pytest.fixture
def visit(page, site, workspace, owner):
    def go(name, *args, query=""):
        site.sign_in(page, owner)
        page.goto(site.url + reverse(name, args=[workspace.pk, *args]) + query)

    return go


def give_access(page, *, oauth, id_label, account_id, token):
    if oauth:
        page.get_by_role("button", name="Continuar en").click()
        page.get_by_role("link", name="Authorize").click()
    else:
        page.get_by_label(id_label).fill(account_id)
        page.get_by_label("Token de acceso").fill(token)
        page.get_by_role("button", name="Comprobar y conectar").click()
    expect(page.get_by_text("Conectaste")).to_be_visible()


def chat(page, text, expected):
    page.get_by_label("Mensaje", exact=True).fill(text)
    page.get_by_role("button", name="Enviar").click()
    expect(page.get_by_text("Resultado: {").filter(has_text=expected).first).to_be_visible()


@pytest.mark.parametrize("oauth", [True, False])
def test_from_a_connect_link_to_a_chat_that_books_moves_and_cancels(
    page, site, visit, settings, workspace, ghl, model_server, ana, actor, oauth
):
    ghl.install(settings, oauth=oauth)
    link = connect_link_create(workspace=workspace, provider="gohighlevel_booking", base_url=site.url, actor=actor)
    referrers = []
    page.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
    page.goto(link.url)
    give_access(page, oauth=oauth, id_label="ID de la subcuenta", account_id=LOCATION, token=ghl.TOKEN)
    assert link.url.split("/")[-2] not in str(referrers)

    visit("integration-list")
    card = page.get_by_role("region", name="GoHighLevel")
    expect(card).to_contain_text("Falta un paso")
    card.get_by_label("Consulta general").check()
    card.get_by_label("Permitir que los agentes agenden directamente en el chat").check()
    card.get_by_role("button", name="Guardar").click()
    expect(card).to_contain_text(BOOK)

    visit("agent-chat", make_agent(workspace).pk, query=f"?contacto={ana.pk}")
    model_server.script(call(CHECK), call(BOOK, {"startTime": ghl.at(2, "10:00")}))
    chat(page, "Quiero una cita pasado mañana a las 10", '"status":"booked"')
    [appointment] = ghl.booked
    assert ghl.contacts[appointment["contactId"]]["phone"] == ana.whatsapp_number
    model_server.script(call(RESCHEDULE, {"newStartTime": ghl.at(2, "15:00")}))
    chat(page, "Mejor a las 3", '"status":"rescheduled"')
    assert appointment["startTime"].astimezone(ghl.zone).hour == 15
    model_server.script(call(CANCEL))
    chat(page, "Cancélala", '"status":"cancelled"')
    assert not ghl.booked


@pytest.mark.parametrize("oauth", [True, False])
def test_from_integraciones_to_a_chat_that_quotes_stock_and_price(
    page, site, visit, settings, workspace, store, model_server, oauth
):
    store.install(settings, oauth=oauth)
    store.redirect_uri = site.url + reverse("connect-callback")
    visit("integration-list")
    page.get_by_role("link", name="Conectar Tienda Nube").click()
    give_access(page, oauth=oauth, id_label="ID de la tienda", account_id=str(STORE), token=store.TOKEN)
    expect(page.get_by_role("region", name="Tienda Nube")).to_contain_text(SEARCH)

    visit("agent-chat", make_agent(workspace).pk)
    model_server.script(call(SEARCH, {"query": "remera"}))
    chat(page, "¿Tienen remeras?", '"price":"19900.00","listPrice":"25000.00","available":true,"stock":3')
    assert COST not in str([request.json for request in model_server.requests]) + page.content()
