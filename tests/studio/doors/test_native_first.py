"""Integrations from MCP, and property actions from every door that changes a contact."""

import json

import pytest
from django.test import Client
from standardwebhooks import Webhook

from tests.studio.support import pages as admin
from tests.support.api_client import refusals
from tests.support.builders import make_agent, make_contact
from tests.support.gohighlevel_server import GENERAL, LOCATION
from tests.support.pages import resubmit, url
from tests.support.tiendanube_server import COST, STORE
from tests.tools.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, SEARCH

BOOKING = "gohighlevel_booking"


@pytest.fixture
def agent_id(workspace):
    return str(make_agent(workspace, model="simulator").pk)


@pytest.fixture
def ask(mcp, workspace, agent_id):
    contact = make_contact(workspace, first_name="Ana", whatsapp_number="+573001112233")

    def send(function, **arguments):
        text = f"/{function} {json.dumps(arguments)}"
        turn = mcp.ok("send_test_message", agentId=agent_id, contactId=str(contact.pk), text=text)
        return turn["calls"][0]["result"]

    return send


def test_from_a_connect_link_to_a_chat_that_books_moves_and_cancels(mcp, site, studio, workspace, ghl, agent_id, ask):
    def standing():
        listed = mcp.ok("list_agent_tools", agentId=agent_id)["tools"]
        return mcp.ok("get_connection_status", provider=BOOKING)["pendingStep"], [row["functionName"] for row in listed]

    link = mcp.ok("create_connect_link", provider=BOOKING)
    assert set(link) == {"url", "expiresAt"}
    assert link["url"].startswith(f"{site.url}/conectar/")
    assert Client().get(link["url"]).status_code == 200
    assert standing() == ("connect", [])

    assert Client().post(link["url"], {"location_id": LOCATION, "access_token": ghl.TOKEN}).status_code == 302
    assert Client().get(link["url"]).status_code == 410
    assert standing() == ("choose_calendars", [])
    studio.post(url(workspace, "integration-booking"), {"calendar_ids": GENERAL})
    assert standing() == ("allow_chat_booking", [])
    studio.post(url(workspace, "integration-booking"), {"calendar_ids": GENERAL, "allow_chat_booking": "on"})
    assert standing() == (None, [CHECK, BOOK, CANCEL, RESCHEDULE])

    assert "10:00" in ask(CHECK)
    assert '"status":"booked"' in ask(BOOK, startTime=ghl.at(2, "10:00"))
    [appointment] = ghl.booked
    assert ghl.contacts[appointment["contactId"]]["phone"] == "+573001112233"
    assert '"status":"rescheduled"' in ask(RESCHEDULE, newStartTime=ghl.at(2, "15:00"))
    assert appointment["startTime"].astimezone(ghl.zone).hour == 15
    assert '"status":"cancelled"' in ask(CANCEL)
    assert not ghl.booked


def test_tienda_nube_is_connected_in_studio_and_then_quotes_stock_and_price(
    mcp, api, studio, workspace, store, agent_id, ask
):
    refused = mcp.call("create_connect_link", provider="tiendanube")
    assert refusals(refused) == {("provider", "studio_only")}
    assert "Studio → Integraciones" in refused.content[0].text
    assert "Studio → Integraciones" in mcp.ok("get_connection_status", provider="tiendanube")["message"]

    studio.post(url(workspace, "integration-connect", "tiendanube"), {"store_id": STORE, "access_token": store.TOKEN})

    assert mcp.ok("get_connection_status", provider="tiendanube")["state"] == "connected"
    [tool] = mcp.ok("list_agent_tools", agentId=agent_id)["tools"]
    assert (tool["type"], tool["functionName"], tool["enabled"]) == ("NATIVE", SEARCH, True)
    assert api.get(f"agents/{agent_id}/tools/").json() == {"tools": [tool]}
    error = mcp.call("update_tool", toolId=tool["id"], enabled=False).structured_content["error"]
    assert error["code"] == "native_tool"
    assert "Studio → Integraciones" in error["message"]
    quote = ask(SEARCH, query="remera")
    assert '"price":"19900.00","listPrice":"25000.00","available":true,"stock":3' in quote
    assert COST not in quote


def test_an_action_fires_once_through_each_door_that_changes_a_contact(workspace, studio, api, root, endpoint, worker):
    contact = make_contact(workspace, last_name="Paz")
    action = api.post("property-actions/", {"name": "Avisar", "codename": "firstName", "url": endpoint.url("/avisos")})
    verifier = Webhook(api.post(f"property-actions/{action.json()['id']}/signing-secret/").json()["secret"])
    edits = {
        "Studio": lambda name: resubmit(studio, url(workspace, "contact-edit", contact.pk), first_name=name),
        "API": lambda name: api.patch(f"contacts/{contact.pk}/", {"firstName": name}),
        "Admin": lambda name: root.post(admin.url(contact), admin.open_form(root, contact) | {"first_name": name}),
        "Canal": lambda name: api.post("contacts/find-or-create/", {"firstName": name, "email": "eva@example.com"}),
    }
    creations = {
        "Nueva en Studio": lambda name: studio.post(url(workspace, "contact-create"), {"first_name": name}),
        "Nueva por API": lambda name: api.post("contacts/", {"firstName": name}),
    }

    for name, write in [*edits.items(), *creations.items()]:
        for _again in range(2 if name in edits else 1):
            assert write(name).status_code < 400
            worker.drain()

    told = [verifier.verify(received.body, dict(received.headers)) for received in endpoint.requests]
    assert [event["data"]["contact"]["firstName"] for event in told] == [*edits, *creations]
