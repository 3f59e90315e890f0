"""The e-mail that tells the team that a customer waits."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.channels.protocol import Sender
from agents.conversations.models import Conversation
from agents.conversations.services import conversation_start, conversation_update, reply_post
from studio.configuration import stores
from studio.operations.team_mail import email_due, email_team
from tests.agents.channels.helpers import make_channel, run_turns, write
from tests.agents.conversations.helpers import answer
from tests.support.builders import make_agent
from tests.support.model_server import call
from tests.support.pages import url
from workspaces.actors import SYSTEM

TRANSFER = call("transfer_to_human", {"reason": "Pregunta por su biopsia"})


@pytest.fixture
def server(mail_server):
    return mail_server


@pytest.fixture
def agent(workspace, model_server):
    model_server.script(TRANSFER)
    return make_agent(workspace, handoff=True)


@pytest.fixture
def chat(agent, server):
    """Handed over, with nothing queued: as if the process had died just after the commit."""
    chat = write(make_channel(agent), "Mi biopsia", Sender(key="z", name="Zoraida")).conversation
    run_turns()
    return chat


def try_now(chat):
    Conversation.objects.exclude(email_due_at=None).update(email_due_at=timezone.now())
    email_team(str(chat.workspace_id), str(chat.pk))


def test_those_who_attend_get_one_link_and_none_of_the_customers_words(chat, server, owner, operator, viewer):
    for _attempt in range(2):
        try_now(chat)
    [(recipients, message)] = server.messages
    assert recipients == [owner.email, operator.email]
    assert f"https://studio.example.com{url(chat.workspace, 'inbox-conversation', chat.pk)}" in message.get_content()
    assert not any(word in message["Subject"] + message.get_content() for word in ("biopsia", "Zoraida"))


def test_the_sweep_sends_what_a_crash_left_and_two_workers_send_it_once(worker, agent, server):
    chat = conversation_start(agent=agent, contact=None, actor=SYSTEM)
    conversation_update(conversation=chat, changes={"mode": "human"}, actor=SYSTEM)
    Conversation.objects.update(email_due_at=timezone.now())
    for _scheduler in range(3):
        email_due()
    worker.drain()
    assert len(server.messages) == 1


@pytest.mark.parametrize(("fault", "sent_later"), [("refuse", 1), ("password", 1), ("drop", 0)])
def test_it_is_tried_again_only_if_the_server_surely_did_not_take_it(chat, server, settings, fault, sent_later):
    password = settings.EMAIL_HOST_PASSWORD
    server.fault, settings.EMAIL_HOST_PASSWORD = fault, "otra" if fault == "password" else password
    try_now(chat)
    server.fault, settings.EMAIL_HOST_PASSWORD = None, password
    email_team(str(chat.workspace_id), str(chat.pk))
    assert server.messages == []
    try_now(chat)
    assert len(server.messages) == sent_later


@pytest.mark.parametrize("since", ["answered", "handed back", "a day"])
def test_it_is_dropped_once_it_is_no_longer_news(chat, server, actor, since):
    if since == "answered":
        reply_post(conversation=chat, text="Hola", actor=actor)
    elif since == "handed back":
        conversation_update(conversation=chat, changes={"mode": "agent"}, actor=actor)
    else:
        Conversation.objects.update(waiting_since=timezone.now() - timedelta(hours=25))
    try_now(chat)
    assert (server.messages, Conversation.objects.get().email_due_at) == ([], None)


def test_a_test_chat_tells_nobody(agent, server):
    try_now(answer(conversation_start(agent=agent, contact=None, is_test=True, actor=SYSTEM)).conversation)
    assert (Conversation.objects.get().mode, server.messages) == ("human", [])


def test_studio_says_when_no_mail_server_is_set(studio, workspace, agent, settings):
    pages = [url(workspace, "inbox"), url(workspace, "agent-edit", agent.pk)]
    assert not any("servidor de correo" in studio.get(page).text for page in pages)
    settings.EMAIL_BACKEND = stores.mail(production=True)["EMAIL_BACKEND"]
    assert all("no tiene servidor de correo" in studio.get(page).text for page in pages)
