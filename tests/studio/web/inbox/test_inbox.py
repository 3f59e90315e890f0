"""The inbox's lists, taking turns with colleagues, and what each role may see there."""

import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from agents.channels import web
from agents.channels.models import Address
from agents.channels.protocol import Sender
from agents.channels.services import channel_delete
from agents.conversations.models import Conversation, Message, Turn
from agents.conversations.services import conversation_start, conversation_update, reply_post
from tests.agents.channels.helpers import make_channel, run_turns, said, write
from tests.agents.conversations.helpers import ORDER, post
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.model_server import fail, say
from tests.support.pages import url
from workspaces.actors import SYSTEM, Actor, Door
from workspaces.invitations import invitation_create
from workspaces.members import member_remove, member_set_role
from workspaces.models import Membership

IN_PLACE = {"HX-Request": "true"}


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace, handoff_on_failure=True)


@pytest.fixture
def channel(agent):
    return make_channel(agent)


@pytest.fixture
def chat(channel):
    return write(channel).conversation


@pytest.fixture
def desk(operator):
    return signed_in(operator)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def customer(channel, name):
    return write(channel, sender=Sender(key=name, name=name)).conversation


def listed(client, workspace, **query):
    return re.findall(r'class="inbox-name truncate">([^<]*)', client.get(url(workspace, "inbox"), query).text)


def reply(client, chat, text="Hola", **values):
    return client.post(url(chat.workspace, "inbox-conversation", chat.pk), {"text": text, **values}, headers=IN_PLACE)


def press(client, chat, **values):
    return client.post(url(chat.workspace, "inbox-mode", chat.pk), values, follow=True).text


def opened(client, chat, **query):
    return client.get(url(chat.workspace, "inbox-conversation", chat.pk), query).text


def holder(chat):
    chat.refresh_from_db()
    return chat.mode, chat.assignee


@pytest.mark.both_databases
def test_each_list_holds_its_own_and_none_holds_a_test(desk, workspace, operator, owner, agent, channel):
    _ana, beto, cora, dani = (customer(channel, name) for name in ("Ana", "Beto", "Cora", "Dani"))
    conversation_update(conversation=beto, changes={"mode": "human"}, actor=SYSTEM)
    reply(desk, cora)
    reply_post(conversation=dani, text="Hola", actor=Actor(Door.STUDIO, owner))
    post(start_chat(agent, make_contact(workspace, first_name="Émil")))
    post(test := conversation_start(agent=agent, contact=None, is_test=True, actor=SYSTEM))

    assert listed(desk, workspace) == ["Beto"]
    assert listed(desk, workspace, ver="mias") == ["Cora"]
    assert listed(desk, workspace, ver="sin-leer") == ["Émil", "Beto", "Ana"]
    assert listed(desk, workspace, ver="todas", antes="roto") == ["Émil", "Dani", "Cora", "Beto", "Ana"]
    assert listed(desk, workspace, q="emil") == ["Émil"]
    assert listed(desk, workspace, contacto=dani.contact_id) == ["Dani"]
    assert reply(desk, test).status_code == 404


def test_replies_look_as_the_customer_sees_them_and_a_customers_words_stay_as_typed(
    desk, workspace, channel, model_server
):
    model_server.script(say("Sale **hoy** <b>ya</b> ![x](https://example.com/x.png)"))
    chat = write(channel, text="¿Y **mi** pedido?").conversation
    run_turns()

    page = opened(desk, chat, ver="todas")
    assert "Sale <strong>hoy</strong> &lt;b&gt;ya&lt;/b&gt;" in page
    assert "Agente: Sale hoy &lt;b&gt;ya" in page
    assert "¿Y **mi** pedido?" in page
    assert 'src="https://example.com' not in page


@pytest.mark.both_databases
def test_a_long_list_is_paged_whole_and_its_count_is_capped(desk, workspace):
    now = timezone.now()
    values = {"workspace": workspace, "mode": "human", "waiting_since": now, "last_message_at": now}
    Conversation.objects.bulk_create(Conversation(**values) for _each in range(101))
    seen, query = [], "?"
    while query:
        page = desk.get(url(workspace, "inbox") + query).text
        seen += re.findall(r'id="row-([^"]+)', page)
        query = "".join(re.findall(r'id="list-older" href="([^"]+)', page))
    assert (len(seen), len(set(seen)), page.count(">99+<")) == (101, 101, 2)


def test_a_long_conversation_is_read_back_page_by_page(desk, chat, actor):
    for number in range(40):
        reply_post(conversation=chat, text=f"mensaje-{number}.", actor=actor)
    latest = opened(desk, chat)
    earlier = opened(desk, chat, hasta=re.search(r"hasta=(\d+)", latest)[1])
    shown = re.findall(r"<p>mensaje-(\d+)", earlier + latest)
    assert (shown, "hasta=" in earlier.partition('id="thread-messages"')[2]) == ([*map(str, range(40))], False)


def test_a_reply_sent_again_is_said_once(desk, chat, operator):
    answers = [reply(desk, chat, "Soy Eva", message_id="studio-1") for _attempt in range(2)]
    assert ["replied" in answer["HX-Trigger"] for answer in answers] == [True, True]
    assert (said(chat)[1:], holder(chat)) == ([("staff", "Soy Eva")], ("human", operator))


def test_a_colleague_sees_who_has_it_and_takes_it_only_by_naming_them(desk, studio, chat, operator, owner):
    assert "La atiendes tú" in press(desk, chat, mode="human")
    assert f"La atiende {operator.email}" in opened(studio, chat)

    refusal = f"Ahora la atiende {operator.email}"
    assert refusal in reply(studio, chat).text
    for attempt in ({"mode": "human"}, {"mode": "agent"}, {"take_from": owner.pk}):
        assert refusal in press(studio, chat, **attempt)
    assert (said(chat)[1:], holder(chat)) == ([], ("human", operator))

    press(studio, chat, take_from=operator.pk)
    assert f"Ahora la atiende {owner.email}" in reply(desk, chat).text
    press(studio, chat, mode="agent")
    assert (holder(chat), [turn.status for turn in run_turns()]) == (("agent", None), ["done"])


def test_it_stays_unread_until_the_customers_last_message_was_shown(desk, workspace, chat, channel, viewer):
    address = url(workspace, "inbox-read", chat.pk)
    assert (address in opened(desk, chat), address in opened(signed_in(viewer), chat)) == (True, False)
    write(channel, "¿Y bien?")
    for up_to, expected in [(1, ["Ana"]), (2, [])]:
        desk.post(address, {"up_to": up_to})
        assert listed(desk, workspace, ver="sin-leer") == expected


def test_a_page_is_sent_again_only_when_something_changed(desk, workspace, chat, channel):
    address = url(workspace, "inbox-conversation", chat.pk)
    headers = IN_PLACE | {"Inbox-Digest": desk.get(address, headers=IN_PLACE)["Inbox-Digest"]}
    assert desk.get(address, headers=headers).status_code == 204
    write(channel, "¿Y bien?")
    assert "¿Y bien?" in desk.get(address, headers=headers).text


@pytest.mark.parametrize(("cause", "words"), [("window", "más de 24 horas"), ("channel", "ya no está conectada")])
def test_a_customer_out_of_reach_gets_no_reply_and_no_turn(desk, chat, channel, monkeypatch, cause, words):
    press(desk, chat, mode="human")
    if cause == "window":
        monkeypatch.setattr(web, "WINDOW", timedelta(hours=24))
        monkeypatch.setattr(web, "staff_window", lambda channel: web.WINDOW)
        Address.objects.update(last_wrote_at=timezone.now() - timedelta(hours=25))
    else:
        channel_delete(channel=channel, actor=SYSTEM)
    assert words in opened(desk, chat) and words in reply(desk, chat).text
    press(desk, chat, mode="agent")
    assert (holder(chat), Message.objects.count(), run_turns()) == (("agent", None), 1, [])


def test_an_operator_sees_what_the_agent_did_and_nothing_of_how(desk, studio, agent, channel, endpoint, model_server):
    make_tool(agent.workspace, endpoint.url("/ruta-interna"), agent=agent, headers={"X-Interno": "token"})
    endpoint.respond({"margen": "dato-interno"})
    model_server.script(ORDER, say("Va en camino"), fail(401))
    for _turn in range(2):
        chat = write(channel).conversation
        run_turns()
    error = Turn.objects.get(status="failed").error

    page = opened(desk, chat)

    assert all(text in page for text in ("Consultar pedido", "Correcta", "Va en camino", "no pudo responder"))
    hidden = ["ruta-interna", "X-Interno", "dato-interno", "&quot;1042", agent.prompt, "Tokens", error]
    assert [text for text in hidden if text in page] == []
    assert error in opened(studio, chat)


def test_an_operator_starts_in_the_inbox_and_is_offered_only_pages_that_open(desk, workspace, chat):
    assert desk.get("/").url == desk.get(url(workspace, "workspace-home")).url == url(workspace, "inbox")
    seen, found = set(), {url(workspace, "inbox")}
    while found - seen:
        seen.add(address := (found - seen).pop())
        page = desk.get(address, follow=True)
        assert page.status_code == 200, address
        found |= {link.replace("&amp;", "&") for link in re.findall(r'href="(/w/[^"]*)', page.text)}
    assert {url(workspace, "contact-edit", chat.contact_id), url(workspace, "member-leave")} <= seen


@pytest.mark.parametrize(("role", "keeps"), [(None, False), ("viewer", False), ("admin", True)])
def test_whoever_can_no_longer_answer_holds_no_conversation(desk, chat, operator, role, keeps):
    reply(desk, chat)
    membership = Membership.objects.get(user=operator)
    if role:
        member_set_role(membership=membership, role=role, actor=SYSTEM)
    else:
        member_remove(membership=membership, actor=SYSTEM)
    assert holder(chat) == ("human", operator if keeps else None)


def test_an_admin_becomes_an_operator_only_if_another_remains_and_their_invitations_end(
    studio, workspace, owner, operator
):
    own = url(workspace, "member-role", Membership.objects.get(user=owner).pk)
    invitation, _token = invitation_create(
        workspace=workspace, email="eva@example.com", role="operator", actor=Actor(Door.STUDIO, owner)
    )
    assert "Solo verás la Bandeja" in studio.get(own, {"rol": "operator"}).text
    assert "al menos un administrador" in studio.post(own, {"role": "operator"}, follow=True).text

    member_set_role(membership=Membership.objects.get(user=operator), role="admin", actor=SYSTEM)
    assert studio.post(own, {"role": "operator"}).url == url(workspace, "inbox")
    invitation.refresh_from_db()
    assert invitation.revoked_at
