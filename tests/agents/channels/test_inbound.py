"""The path that every channel shares: senders, bursts, failures and people."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.channels.models import Address
from agents.channels.protocol import Sender
from agents.channels.services import channel_delete, channel_update
from agents.conversations.models import Conversation, Message, Turn
from agents.conversations.services import conversation_delete, conversation_update, reply_post, turn_wait
from agents.models import STANDARD_FALLBACK, STANDARD_HANDOFF
from agents.services import agent_delete, agent_update
from tests.agents.channels.helpers import make_channel, run_turns, said, write
from tests.agents.conversations.helpers import ORDER, answer, deliver, post
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.model_server import call, calls, fail, say
from tests.tools.helpers import at_once, codes
from tests.workspaces.sheets.helpers import imported
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_update

TRANSFER = call("transfer_to_human", {"reason": "Quiere hablar con alguien"})


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace, handoff=True)


@pytest.fixture
def channel(agent):
    return make_channel(agent)


def set_mode(conversation, mode, actor=SYSTEM):
    return conversation_update(conversation=conversation, changes={"mode": mode}, actor=actor)


def test_a_burst_gets_one_turn_that_waits_for_its_end(channel, model_server):
    first, second = write(channel, "Hola"), write(channel, "¿Abren hoy?")
    assert (first.turn, deliver(first.turn).status) == (second.turn, "queued")
    Turn.objects.update(starts_at=timezone.now())
    assert write(channel, "¿Y mañana?").turn != first.turn
    assert deliver(first.turn).status == "done"
    assert model_server.requests[0].customer_texts == ["Hola", "¿Abren hoy?"]


def test_a_worker_answers_a_burst_once_it_has_ended(worker, agent, model_server):
    channel = make_channel(agent, merge_seconds=1)
    turns = {write(channel, text).turn for text in ("a", "b", "c")}
    assert [turn_wait(turn, 30).status for turn in turns] == ["done"] * len(turns)
    assert model_server.requests[-1].customer_texts == ["a", "b", "c"]


@pytest.mark.parametrize(("rest", "requests"), [("pero el jueves", 0), ("gracias", 1), ("dale", 1)])
def test_a_yes_counts_only_if_the_rest_of_its_burst_agrees(channel, agent, endpoint, model_server, rest, requests):
    make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent, confirm={})
    model_server.script(ORDER)
    write(channel)
    run_turns()
    write(channel, "sí")
    write(channel, rest)
    run_turns()
    assert len(endpoint.requests) == requests


def test_a_new_customers_messages_arriving_together_make_one_of_everything(worker, agent):
    channel, sender = make_channel(agent, merge_seconds=0), Sender(phone="+5491123456789")
    at_once(4, lambda: write(channel, sender=sender, remote_id="wamid.1"))
    worker.drain()
    assert [model.objects.count() for model in (Contact, Address, Conversation, Turn, Message)] == [1, 1, 1, 1, 2]


def test_a_sender_is_known_by_key_and_then_by_any_spelling_of_their_phone(channel, workspace):
    contact = make_contact(workspace, whatsapp_number="+541123456789")
    senders = [Sender(phone="+5491123456789"), Sender("AR.1", "+541123456789"), Sender("AR.1")]
    assert {write(channel, sender=sender).conversation.contact_id for sender in senders} == {contact.pk}
    assert Conversation.objects.count() == 1


@pytest.mark.parametrize("by_import", [False, True])
def test_a_number_that_was_taken_off_a_contact_no_longer_speaks_for_them(channel, by_import):
    sender = Sender("AR.1", "+5491123456789")
    contact = write(channel, sender=sender).conversation.contact
    if by_import:
        imported(channel.workspace, f"WhatsApp,ID Puente\n+5491155550100,{contact.pk}")
    else:
        contact_update(contact=contact, changes={"whatsapp_number": "+5491155550100"}, actor=SYSTEM)
    assert write(channel, sender=sender).conversation.contact != contact


def test_a_customer_can_write_again_after_their_conversation_is_deleted(channel):
    first = write(channel).conversation
    conversation_delete(conversation=first, actor=SYSTEM)
    assert write(channel).conversation.contact_id == first.contact_id


@pytest.mark.parametrize(
    ("changes", "words", "mode"),
    [
        ({}, STANDARD_FALLBACK, "agent"),
        ({"fallback_message": "Volvemos pronto"}, "Volvemos pronto", "agent"),
        ({"handoff_on_failure": True}, STANDARD_HANDOFF, "human"),
    ],
)
def test_a_failed_turn_tells_the_customer_and_never_why(channel, agent, model_server, changes, words, mode):
    agent_update(agent=agent, changes=changes, actor=SYSTEM)
    model_server.script(fail(401))
    conversation = write(channel).conversation
    assert [turn.status for turn in run_turns()] == ["failed"]
    assert (said(conversation)[1:], Conversation.objects.get().mode) == ([("agent", words)], mode)


def test_a_failed_turn_of_the_api_adds_no_message(agent, model_server):
    model_server.script(fail(401))
    assert len(said(answer(start_chat(agent)).conversation)) == 1


def test_the_agent_hands_over_and_later_sees_what_was_said(channel, actor, model_server):
    model_server.script(TRANSFER)
    conversation = write(channel, "Una persona, por favor").conversation
    assert [turn.reply for turn in run_turns()] == [STANDARD_HANDOFF]
    conversation.refresh_from_db()
    assert (conversation.mode, conversation.handover_reason) == ("human", "Quiere hablar con alguien")
    assert write(channel, "¿Hola?").turn is None

    reply_post(conversation=conversation, text="Soy Eva. Te hago un 10%.", actor=actor)
    conversation.refresh_from_db()
    assert (conversation.assignee, conversation.waiting_since) == (actor.user, None)
    write(channel, "¿Y el envío?")
    set_mode(conversation, "agent")
    assert [turn.status for turn in run_turns()] == ["done"]
    request = model_server.requests[-1]
    assert ("Te hago un 10%" in str(request.json), request.customer_texts[-2:]) == (True, ["¿Hola?", "¿Y el envío?"])
    assert len(model_server.requests) == 2


def test_a_handover_asks_no_confirmation_and_stops_the_turns_behind_it(worker, agent, endpoint, model_server):
    make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent, confirm={})
    chat, posted = start_chat(agent), threading.Event()
    model_server.script(lambda request: posted.wait(30) and calls(*ORDER.calls, *TRANSFER.calls))
    first, second = post(chat), post(chat)
    posted.set()
    assert (turn_wait(first, 30).reply, turn_wait(second, 30).error_code) == (STANDARD_HANDOFF, "taken_over")
    assert (endpoint.requests, hasattr(Turn.objects.get(pk=first.pk), "asks")) == ([], False)


def test_a_stored_tool_keeps_the_name_of_the_transfer_function(agent, endpoint, model_server):
    make_tool(agent.workspace, endpoint.url("/propia"), agent=agent, function_name="transfer_to_human")
    model_server.script(TRANSFER)
    answer(start_chat(agent))
    assert (len(endpoint.requests), Conversation.objects.get().mode) == (1, "agent")


@pytest.mark.parametrize("step", [ORDER, say("Tarde")])
def test_a_turn_under_way_sends_nothing_once_a_person_has_replied(worker, agent, actor, endpoint, model_server, step):
    make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent)
    thinking, replied = threading.Event(), threading.Event()
    model_server.script(lambda request: thinking.set() or (replied.wait(30) and step))
    conversation = write(make_channel(agent, merge_seconds=0)).conversation
    assert thinking.wait(30)
    reply_post(conversation=conversation, text="Yo sigo", actor=actor)
    replied.set()
    worker.drain()
    assert (said(conversation), endpoint.requests) == ([("customer", "Hola"), ("staff", "Yo sigo")], [])


def test_a_yes_said_to_a_person_does_not_confirm_the_agents_question(agent, actor, endpoint, model_server):
    make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent, confirm={})
    model_server.script(ORDER)
    chat = answer(start_chat(agent)).conversation
    reply_post(conversation=chat, text="¿Te llamo?", actor=actor)
    set_mode(chat, "agent")
    answer(chat, "sí")
    assert endpoint.requests == []


def test_without_an_agent_a_customer_waits_for_a_person(channel, agent, workspace):
    agent_delete(agent=agent, actor=SYSTEM)
    channel.refresh_from_db()
    conversation = write(channel).conversation
    assert (conversation.mode, timezone.now() - conversation.waiting_since < timedelta(minutes=1)) == ("human", True)
    assert codes(set_mode, conversation, "agent") == {"__all__": "agent_gone"}

    channel = channel_update(channel=channel, changes={"agent_id": make_agent(workspace).pk}, actor=SYSTEM)
    write(channel, "¿Hay alguien?")
    set_mode(conversation, "agent")
    assert [(turn.status, turn.answers_from, turn.answers_to) for turn in run_turns()] == [("done", 1, 2)]


def test_a_deleted_channel_keeps_its_transcripts_and_takes_no_reply(channel, actor):
    conversation = write(channel).conversation
    channel_delete(channel=channel, actor=actor)
    assert codes(reply_post, conversation=conversation, text="Hola", actor=actor) == {"__all__": "channel_gone"}
    assert (said(conversation), Conversation.objects.get().mode) == ([("customer", "Hola")], "agent")
