"""One customer from start to end, over HTTP both ways: the web server, the worker and Meta's stand-in."""

import pytest
import requests

from agents.models import STANDARD_HANDOFF
from tests.agents.conversations.helpers import ORDER
from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_agent, make_tool
from tests.support.meta_server import signed, whatsapp_message, whatsapp_webhook
from tests.support.model_server import call, say
from tests.support.pages import url


@pytest.fixture
def http():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_a_customer_books_asks_for_a_person_gets_a_reply_and_is_handed_back(
    site, worker, workspace, whatsapp, endpoint, model_server, http, client, operator
):
    api, agent = ApiClient(make_key(workspace)), make_agent(workspace, handoff=True)
    make_tool(workspace, endpoint.url("/turnos"), agent=agent, confirm={"question": "¿Reservo el lunes?"})
    channel = api.post("channels/", whatsapp.api_values(agent.pk) | {"mergeSeconds": 0}).json()

    def write(*content):
        """Meta delivers it twice. Gives what the customer then receives."""
        before, (body, headers) = len(whatsapp.sent), signed(whatsapp_webhook(whatsapp_message(*content)))
        for _time in range(2):
            http.post(
                channel["webhookUrl"].replace("http://testserver", site.url), body, headers=headers
            ).raise_for_status()
        worker.drain()
        return whatsapp.texts()[before:]

    model_server.script(ORDER, say("**Reservado**"), call("transfer_to_human", {"reason": "Lo pide"}), say("De nada"))
    assert (write("Quiero un turno"), endpoint.requests) == (["¿Reservo el lunes?"], [])
    yes = whatsapp.sent[0]["interactive"]["action"]["buttons"][0]["reply"]
    assert write({"type": "button_reply", "button_reply": yes}, "interactive") == ["*Reservado*"]
    assert (write("Quiero hablar con una persona"), write("¿Hola?")) == ([STANDARD_HANDOFF], [])

    (conversation,) = api.ids("conversations/", channelId=channel["id"], mode="human")
    client.force_login(operator)
    assert "¿Hola?" in client.get(url(workspace, "inbox")).text
    client.post(url(workspace, "inbox-conversation", conversation), {"text": "Soy Eva. Te espero el lunes."})
    client.post(url(workspace, "inbox-mode", conversation), {"mode": "agent"})
    worker.drain()
    assert (whatsapp.texts()[3:], write("Gracias")) == (["Soy Eva. Te espero el lunes."], ["De nada"])
    assert ("Te espero el lunes" in str(model_server.requests[-1].json), len(endpoint.requests)) == (True, 1)
