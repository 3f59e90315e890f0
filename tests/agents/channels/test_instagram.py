"""Instagram, from Meta's webhooks to the requests that Meta's stand-in takes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.channels import inbound
from agents.channels import instagram as service
from agents.channels.instagram import tokens
from agents.channels.models import Address, Batch, Channel, Send
from agents.channels.protocol import Media
from agents.channels.services import channel_update
from agents.conversations.models import Conversation, Message, Turn
from tests.agents.channels.helpers import run_turns, said
from tests.agents.channels.meta_helpers import answer_all, connect, post, progress, send_due, staff_says, texts
from tests.agents.conversations.helpers import ORDER
from tests.support.builders import make_agent, make_contact, make_tool
from tests.support.endpoint import hang_up
from tests.support.meta_server import ACCOUNT, ANA_INSTAGRAM, error
from tests.support.meta_server import instagram_message as message
from tests.support.meta_server import instagram_update as update
from tests.support.meta_server import instagram_webhook as webhook
from tests.support.model_server import say
from tests.tools.helpers import codes
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace)


@pytest.fixture
def channel(agent, instagram):
    return connect(agent, instagram)


@pytest.fixture
def hear(channel):
    def hear(*updates):
        assert post(channel, webhook(*updates)) == 200
        return updates[0].get("message", {}).get("mid")

    return hear


def run(task, row):
    task(str(row.workspace_id), str(row.pk))


def renew(channel, **settings):
    """As on the day when it is due."""
    Channel.objects.update(settings=channel.settings | {"renewTokenAt": timezone.now().isoformat()} | settings)
    run(tokens.renew_token, channel)
    return Channel.objects.get()


def test_connecting_stores_the_id_that_webhooks_carry_and_subscribes(channel, instagram):
    fields = ["messages", "messaging_postbacks", "messaging_seen", "message_reactions"]
    assert (channel.account_id, instagram.subscribed) == (ACCOUNT, fields)
    instagram.account = "178414000"
    changes = {"access_token": instagram.TOKEN}
    assert codes(channel_update, channel=channel, changes=changes, actor=SYSTEM) == {"access_token": "immutable"}
    assert codes(connect, channel.agent, instagram, access_token="x") == {"access_token": "token_rejected"}


def test_either_of_the_apps_secrets_may_sign(agent, instagram):
    channel = connect(agent, instagram, app_secret="one", meta_app_secret="two")
    assert [post(channel, webhook(message()), secret) for secret in ("one", "two", "")] == [200, 200, 403]


def test_the_dashboards_test_creates_nothing(channel):
    test = {"object": "instagram", "entry": [{"id": ACCOUNT, "changes": [{"field": "messages", "value": message()}]}]}
    assert (post(channel, test), post(channel, webhook(message(), account="26000111222333"))) == (200, 200)
    assert Contact.objects.count() == 0


def test_a_reply_is_plain_text_split_between_words_by_bytes(hear, instagram, model_server):
    model_server.script(say("**Hola** " + "mañana " * 200))
    hear(message())
    run(inbound.acknowledge, Message.objects.get())
    answer_all()
    assert [mark["sender_action"] for mark in instagram.marks] == ["mark_seen", "typing_on"]
    assert (len(instagram.sent), " ".join(instagram.texts())) == (2, "Hola" + " mañana" * 200)


def test_the_model_is_told_to_say_that_it_is_automated(hear, model_server):
    hear(message())
    run_turns()
    assert "you are an automated assistant" in model_server.requests[0].json["messages"][0]["content"]


def test_a_quick_reply_confirms(hear, agent, instagram, endpoint, model_server):
    make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent, confirm={})
    model_server.script(ORDER)
    hear(message())
    answer_all()
    yes = instagram.sent[0]["message"]["quick_replies"][0]
    hear(message(yes["title"], quick_reply={"payload": yes["payload"]}))
    answer_all()
    assert len(endpoint.requests) == 1


def test_a_customer_is_the_contact_with_their_username_unless_it_has_changed_hands(hear, workspace, instagram):
    contact = make_contact(workspace, instagram_username="@Ana.Munoz")
    instagram.profiles["42"] = {"name": None, "username": "ana.munoz"}
    hear(message(), message(customer="42"))
    run(inbound.acknowledge, Message.objects.get(conversation__address__key="42"))
    contacts = {address.key: address.contact for address in Address.objects.all()}
    assert (contacts[ANA_INSTAGRAM], contacts["42"].instagram_username) == (contact, "")


def test_a_profile_that_cannot_be_read_loses_no_message_and_is_asked_for_again(hear, instagram):
    hear(message(customer="42"))
    assert (texts(), Contact.objects.get().first_name) == (["Hola"], "")
    instagram.profiles["42"] = {"name": "Beto", "username": "beto"}
    run(inbound.acknowledge, Message.objects.get())
    assert Contact.objects.values_list("first_name", "instagram_username").get() == ("Beto", "beto")


@pytest.mark.parametrize(
    ("event", "text", "media"),
    [
        (message("", attachments=[{"type": "audio", "payload": {"url": "u"}}]), "[Nota de voz]", [Media("audio", "u")]),
        (message("¿Y?", attachments=[{"type": "image", "payload": {"url": "u"}}]), "[Foto] ¿Y?", [Media("image", "u")]),
        (
            message("", attachments=[{"type": "story_mention", "payload": {"url": "u"}}]),
            "[Mención en una historia: u]",
            [],
        ),
        (message("", attachments=[{"type": "ig_reel", "payload": {"url": "u"}}]), "[Publicación compartida]", []),
        (message("", attachments=[{"type": "like_heart"}]), "❤", []),
        (message("¡Guau!", reply_to={"story": {"id": "1", "url": "u"}}), "[En respuesta a una historia] ¡Guau!", []),
        (message("Info", referral={"ads_context_data": {"ad_title": "2x1"}}), "[Desde un anuncio: 2x1] Info", []),
        (message("", is_unsupported=True), "[Mensaje que no se puede mostrar]", []),
        (update(postback={"mid": "m", "title": "Precios", "payload": "p"}), "Precios", []),
    ],
)
def test_each_type_becomes_words_for_the_model(event, text, media):
    (incoming,) = service.parse(Channel(account_id=ACCOUNT), webhook(event))
    assert (incoming.text, list(incoming.media)) == (text, media)
    assert incoming.at.timestamp() == pytest.approx(event["timestamp"] / 1000, abs=0.01)


def test_a_file_is_fetched_without_the_token(channel, instagram):
    voice = b"\0\0\0\x18ftypisom" + bytes(20)
    assert service.fetch_media(channel, instagram.add_file(voice), 100) == voice


def test_reads_edits_reactions_and_deletions_change_the_record_and_start_no_turn(hear, instagram):
    first = hear(message("El lunes"))
    answer_all()
    ours = instagram.sent[0]["id"]
    hear(
        update(read={"mid": ours}), update(message_edit={"mid": first, "text": "El jueves"}), update(referral={"a": 1})
    )
    hear(update(reaction={"mid": ours, "action": "react", "emoji": "❤"}))
    assert (progress(), texts()[0], Message.objects.last().reaction) == (["read"], "El jueves", "❤")
    hear(message("", mid=first, is_deleted=True), update(reaction={"mid": ours, "action": "unreact", "emoji": "❤"}))
    assert (texts()[0], Message.objects.last().reaction, Turn.objects.count()) == ("[Mensaje eliminado]", "", 1)


def test_a_read_covers_the_replies_before_it(hear, instagram):
    hear(message())
    for text in ("uno", "dos", "tres"):
        staff_says(text)
    send_due()
    hear(update(read={"mid": instagram.sent[1]["id"]}))
    assert progress() == ["read", "read", "sent"]


def test_staff_answering_from_the_app_pause_the_agent_and_our_own_echo_does_not(hear, instagram, model_server):
    model_server.script(say("Buenas"))
    hear(message())
    answer_all()
    hear(message("Buenas", is_echo=True, mid=instagram.sent[0]["id"]))
    assert Conversation.objects.get().mode == "agent"
    hear(message("Soy Eva", is_echo=True))
    conversation = Conversation.objects.get()
    assert (conversation.mode, said(conversation)[1:]) == ("human", [("agent", "Buenas"), ("staff", "Soy Eva")])


@pytest.mark.parametrize(
    ("echo", "mode"), [({"text": "Buenas"}, "agent"), ({"text": "Buenas."}, "agent"), ({"mid": "mid.eva"}, "human")]
)
def test_an_echo_that_beats_the_sends_answer_is_matched_after_a_wait(hear, model_server, echo, mode):
    model_server.script(say("Buenas"))
    hear(message())
    run_turns()
    Send.objects.update(progress="sending", sent_at=timezone.now(), due_at=timezone.now() + timedelta(seconds=30))
    hear(message(is_echo=True, **{"mid": "mid.ours"} | echo))
    for batch in Batch.objects.all():
        run(inbound.take_in_batch, batch)
    assert Conversation.objects.get().mode == "agent"
    Send.objects.update(progress="sent", remote_id="mid.ours", due_at=None)
    for batch in Batch.objects.all():
        run(inbound.take_in_batch, batch)
    assert (Conversation.objects.get().mode, len(texts()), Batch.objects.count()) == (mode, 2 + (mode == "human"), 0)


def test_its_echo_settles_a_send_whose_answer_was_lost(hear, instagram):
    hear(message())
    instagram.fail("send", hang_up, carried_out=True)
    answer_all()
    assert progress() == ["unknown"]
    hear(message(instagram.texts()[0], is_echo=True, mid=instagram.sent[0]["id"]))
    assert (progress(), Conversation.objects.get().mode) == (["sent"], "agent")


def test_only_a_person_writes_after_a_day_and_only_with_the_human_agent_tag(channel, instagram):
    post(channel, webhook(message(ago=2 * 86400)))
    assert codes(staff_says, "Hola") == {"__all__": "window_closed"}
    channel_update(channel=channel, changes={"human_agent": True}, actor=SYSTEM)
    post(channel, webhook(message(ago=2 * 86400)))
    for days in (2, 0):
        Address.objects.update(last_wrote_at=timezone.now() - timedelta(days=days))
        staff_says("Hola")
        send_due()
    assert ([each.get("tag") for each in instagram.sent], Turn.objects.count()) == (["HUMAN_AGENT", None], 0)
    Address.objects.update(last_wrote_at=timezone.now() - timedelta(days=7))
    assert codes(staff_says, "Hola") == {"__all__": "window_closed"}


@pytest.mark.parametrize(
    ("fault", "state", "words", "needs_admin"),
    [
        (error(190), "failed", "token", True),
        (error(10, subcode=2534022), "failed", "24 horas", False),
        (error(100, subcode=2534014), "failed", "no puede recibir", False),
        (error(551), "failed", "no puede recibir", False),
        (error(613), "pending", "limitando", False),
    ],
)
def test_metas_refusals_are_told_in_spanish(hear, instagram, fault, state, words, needs_admin):
    hear(message())
    instagram.fail("send", fault)
    answer_all()
    send = Send.objects.get()
    assert (send.progress, words in send.error, bool(Channel.objects.get().problem)) == (state, True, needs_admin)


def test_the_token_is_renewed_once_when_due_and_the_new_one_is_used(worker, channel, instagram):
    tokens.renew_due_tokens()
    worker.drain()
    assert instagram.received("refresh") == []
    Channel.objects.update(settings=channel.settings | {"renewTokenAt": timezone.now().isoformat()})
    tokens.renew_due_tokens()
    tokens.renew_due_tokens()
    worker.drain()
    secrets = channel.secrets.reveal() | {"access_token": instagram.access_token}
    assert (len(instagram.received("refresh")), Channel.objects.get().secrets.reveal()) == (1, secrets)


def test_a_renewal_that_fails_keeps_the_token_and_tells_the_admin_when_it_matters(channel, instagram):
    instagram.fail("refresh", error(2, 500), times=2)
    after = renew(channel)
    assert (after.secrets, after.problem) == (channel.secrets, "")
    assert "antes de que venza" in renew(channel, tokenSince=(timezone.now() - timedelta(days=31)).isoformat()).problem
    instagram.access_token = "revoked"
    assert "ya no acepta" in renew(channel).problem


def test_the_warning_about_the_token_outlasts_a_send_that_works(hear, channel, instagram):
    instagram.fail("refresh", error(2, 500))
    renew(channel, tokenSince=(timezone.now() - timedelta(days=31)).isoformat())
    hear(message())
    answer_all()
    assert (progress(), "antes de que venza" in Channel.objects.get().problem) == (["sent"], True)
    assert renew(channel).problem == ""
