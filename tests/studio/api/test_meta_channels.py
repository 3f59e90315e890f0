"""WhatsApp and Instagram through the API, and reminders."""

import pytest
from django.test import Client

from agents.conversations.models import Conversation
from agents.conversations.services import conversation_update
from tests.agents.channels.helpers import make_channel
from tests.agents.channels.meta_helpers import answer_all, connect, post, send_due
from tests.support.api_client import refusals
from tests.support.builders import make_agent, make_contact
from tests.support.endpoint import hang_up
from tests.support.meta_server import ANA_PHONE, APP_SECRET, BUSINESS, NUMBER, whatsapp_message, whatsapp_webhook
from workspaces.actors import SYSTEM

REMINDER = {"name": "aviso_turno", "language": "es_AR", "parameters": ["Ana", "lunes\n a las\t9"]}
FILLED = "Hola Ana, tu turno es el lunes a las 9. ¿Confirmas?"


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace)


@pytest.fixture
def channel(agent, whatsapp):
    return connect(agent, whatsapp)


@pytest.fixture
def remind(api, channel, workspace):
    contact = make_contact(workspace, whatsapp_number="+54 11 2345 6789")

    def remind(template=None, **more):
        body = {"contactId": str(contact.pk), "template": REMINDER | (template or {}), **more}
        return api.post(f"channels/{channel.pk}/send/", body)

    return remind


@pytest.mark.parametrize("kind", ["whatsapp", "instagram"])
def test_a_channel_gives_its_webhook_and_never_its_secrets(api, agent, request, kind):
    token = request.getfixturevalue(kind).TOKEN
    ids = {"phoneNumberId": NUMBER, "businessAccountId": BUSINESS} if kind == "whatsapp" else {}
    body = {"kind": kind, "agentId": str(agent.pk), "accessToken": token, "appSecret": APP_SECRET, **ids}

    made = api.post("channels/", body).json()
    again = api.patch(f"channels/{made['id']}/", {name: made[name] for name in ("accessToken", "appSecret", *ids)})

    assert (again.json(), made["accessToken"], made["appSecret"]) == (made, "********", "********")
    query = {"hub.mode": "subscribe", "hub.verify_token": made["verifyToken"], "hub.challenge": "7"}
    assert Client().get(made["webhookUrl"], query).text == "7"
    assert {code for _field, code in refusals(api.post("channels/", body))} == {"unique"}
    assert refusals(api.post("channels/", body | {"accessToken": "x"})) == {("accessToken", "token_rejected")}


def test_only_approved_templates_that_can_be_filled_are_listed_from_every_page(api, channel, whatsapp):
    link = {"type": "URL", "text": "Ver", "url": "https://example.com/{{1}}"}
    whatsapp.add_template("pendiente", "Hola", status="PENDING")
    whatsapp.add_template("con_foto", "Hola", {"type": "HEADER", "format": "IMAGE"})
    whatsapp.add_template("con_titulo", "Hola", {"type": "HEADER", "format": "TEXT", "text": "{{1}}"})
    whatsapp.add_template("con_enlace", "Hola", {"type": "BUTTONS", "buttons": [link]})
    whatsapp.add_template("saludo", "Hola {{nombre}}", {"type": "footer", "text": "Aurora"})

    listed = api.get(f"channels/{channel.pk}/templates/").json()["templates"]

    assert [(each["name"], each["variables"]) for each in listed] == [
        ("aviso_turno", ["1", "2"]),
        ("saludo", ["nombre"]),
    ]


def test_a_reminder_goes_out_once_and_the_agent_knows_what_is_confirmed(remind, channel, whatsapp, model_server):
    first = remind(externalId="turno-7").json()
    send_due()
    whatsapp.templates.clear()
    second = remind(externalId="turno-7").json()
    send_due()

    assert (first["text"], first["delivery"], second) == (FILLED, "pending", first | {"delivery": "sent"})
    assert [(each["to"], each["template"]["name"]) for each in whatsapp.sent] == [(f"+{ANA_PHONE}", "aviso_turno")]
    post(channel, whatsapp_webhook(whatsapp_message("confirmo")))
    answer_all()
    said = [each["content"] for each in model_server.requests[0].json["messages"]]
    assert (said[-2], said[-1].endswith("confirmo"), Conversation.objects.count()) == (FILLED, True, 1)


def test_a_reminder_leaves_the_mode_as_it_is(remind):
    remind()
    assert Conversation.objects.get().mode == "agent"
    conversation_update(conversation=Conversation.objects.get(), changes={"mode": "human"}, actor=SYSTEM)
    assert (remind().status_code, Conversation.objects.get().mode) == (201, "human")


def test_a_template_approved_a_moment_ago_is_sent_with_its_values_named(remind, whatsapp):
    remind()
    buttons = {"type": "BUTTONS", "buttons": [{"type": "QUICK_REPLY", "text": "Confirmo"}]}
    whatsapp.add_template("seña", "{{nombre}}: ${{monto}}", buttons)
    sent = remind({"name": "seña", "parameters": {"monto": 500, "nombre": "{{monto}}"}}).json()
    send_due()
    assert sent["text"] == "{{monto}}: $500\n\n[Confirmo]"
    values = whatsapp.sent[1]["template"]["components"][0]["parameters"]
    assert {each["parameter_name"]: each["text"] for each in values} == {"nombre": "{{monto}}", "monto": "500"}


@pytest.mark.parametrize(
    ("template", "refused"),
    [
        ({"name": "otra"}, ("template.name", "not_found")),
        ({"language": "es"}, ("template.language", "not_found")),
        ({"parameters": ["Ana"]}, ("template.parameters", "invalid")),
        ({"parameters": "Ana"}, ("template.parameters", "invalid")),
        ({"parameters": ["Ana", " "]}, ("template.parameters.2", "required")),
        ({"idioma": "es"}, ("template.idioma", "unknown")),
    ],
)
def test_a_reminder_that_meta_would_refuse_stores_nothing(remind, template, refused):
    assert (refusals(remind(template)), Conversation.objects.count()) == ({refused}, 0)


def test_a_reminder_needs_a_number_a_whatsapp_channel_and_metas_list(api, remind, agent, whatsapp):
    nameless = str(make_contact(agent.workspace, first_name="Eva").pk)
    whatsapp.fail("list_templates", hang_up, times=2)
    assert [code for _field, code in refusals(remind())] == ["unreachable"]
    whatsapp.reset()
    assert refusals(remind(contactId=nameless)) == {("contactId", "no_whatsapp_number")}
    on_the_web = api.post(f"channels/{make_channel(agent).pk}/send/", {"contactId": nameless, "template": REMINDER})
    assert [code for _field, code in refusals(on_the_web)] == ["no_templates"]
