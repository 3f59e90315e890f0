"""What every page that shows a conversation shows of people and channels."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.channels.models import Address, Send
from agents.conversations.models import Conversation, Message
from agents.conversations.services import conversation_update, reply_post
from agents.models import STANDARD_FALLBACK
from tests.agents.channels.helpers import make_channel, run_turns, write
from tests.support.builders import make_agent
from tests.support.model_server import call, fail, say
from tests.support.pages import url
from workspaces.actors import SYSTEM, Actor, Door

PAGES = ["conversation-detail", "inbox-conversation"]


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace, handoff=True)


@pytest.fixture
def channel(agent):
    return make_channel(agent)


def words(response):
    return " ".join(re.sub(r"<[^>]*>", "", response.text).split())


def add_sends(message, *states):
    shared = {"workspace": message.workspace, "address": Address.objects.get(), "message": message}
    Send.objects.bulk_create(Send(part=part, **shared, **state) for part, state in enumerate(states))


@pytest.mark.parametrize("name", PAGES)
def test_messages_with_and_without_a_turn_stand_in_order(name, studio, workspace, owner, channel, model_server):
    model_server.script(fail(401), say("De vuelta"))
    conversation = write(channel, "Primero").conversation
    run_turns()
    write(channel, "Segundo")
    reply_post(conversation=conversation, text="Soy <Eva>", actor=Actor(Door.STUDIO, owner))
    write(channel, "Tercero")
    reply_post(conversation=conversation, text="Listo", actor=Actor(Door.API, key_name="CRM"))
    write(channel, "Cuarto")
    conversation_update(conversation=conversation, changes={"mode": "agent"}, actor=SYSTEM)
    run_turns()

    page = words(studio.get(url(workspace, name, conversation.pk)))

    expected = ["Primero", str(STANDARD_FALLBACK), "Segundo", "pasó a una persona antes", f"Equipo · {owner.email}"]
    expected += ["Soy &lt;Eva&gt;", "Tercero", "Equipo · CRM", "Listo", "Cuarto", "De vuelta"]
    assert re.search(".*".join(map(re.escape, expected)), page)
    assert page.count("El agente no pudo responder.") == 1


@pytest.mark.parametrize(
    ("states", "shown"),
    [
        ([{"progress": "read"}] * 2, "Hola Leído"),
        ([{"progress": "sent", "is_template": True}], "Plantilla · Enviado"),
        ([{"progress": "unknown"}], "Sin confirmación de envío. Puede que haya llegado"),
        ([{"progress": "pending", "attempts": 1, "error": "Muchos envíos."}], "Se volverá a intentar. Muchos envíos."),
        (
            [{"progress": "delivered"}, {"progress": "failed", "error": "Te bloqueó."}],
            "Parte 1 · Entregado Parte 2 · No se entregó. Te bloqueó.",
        ),
    ],
)
def test_a_reply_says_how_its_delivery_went(studio, workspace, channel, actor, states, shown):
    message = reply_post(conversation=write(channel, "Buenas").conversation, text="Hola", actor=actor)
    add_sends(message, *states)
    for name in PAGES:
        assert shown in words(studio.get(url(workspace, name, message.conversation_id)))


def test_the_list_marks_a_conversation_whose_last_message_was_not_delivered(studio, workspace, channel, actor):
    conversation, marked = write(channel).conversation, []
    for progress in ("failed", "sent"):
        add_sends(reply_post(conversation=conversation, text="Hola", actor=actor), {"progress": progress})
        marked.append("No se entregó" in studio.get(url(workspace, "inbox"), {"ver": "todas"}).text)
    assert marked == [True, False]


@pytest.mark.parametrize("name", PAGES)
def test_a_longer_transcript_takes_no_more_queries(name, studio, workspace, channel, actor):
    counts = []
    for _exchange in range(3):
        message = reply_post(conversation=write(channel).conversation, text="Hola", actor=actor)
        add_sends(message, {"progress": "sent"})
        with CaptureQueriesContext(connection) as queries:
            studio.get(url(workspace, name, message.conversation_id))
        counts.append(len(queries))
    assert counts[1] == counts[2]


@pytest.mark.parametrize("name", PAGES)
def test_an_edit_and_a_reaction_are_shown(name, studio, workspace, channel):
    message = write(channel, "El jueves")
    Message.objects.update(edited_at=message.created_at, reaction="👍")
    page = words(studio.get(url(workspace, name, message.conversation_id)))
    assert "Editado El jueves Reacción del cliente: 👍" in page


def test_a_tester_sees_the_handover_writes_on_and_hands_back(studio, workspace, agent, model_server):
    model_server.script(call("transfer_to_human", {"reason": "Pide un reembolso"}), say("Sigo yo"))
    address = studio.post(url(workspace, "agent-chat", agent.pk), {"text": "Una persona"}).url
    run_turns()
    assert "Motivo: «Pide un reembolso»" in studio.get(address).text

    posted = studio.post(address, {"text": "¿Hay alguien?", "message_id": "m2"}, headers={"HX-Request": "true"})
    assert ("¿Hay alguien?" in posted.text, "hx-get" in posted.text, run_turns()) == (True, False, [])

    assert studio.post(url(workspace, "test-hand-back", Conversation.objects.get().pk)).url == address
    run_turns()
    page = studio.get(address).text
    assert (page.count("¿Hay alguien?"), "Sigo yo" in page, "Devolver al agente" in page) == (1, True, False)
