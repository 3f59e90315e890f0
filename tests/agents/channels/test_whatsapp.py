"""WhatsApp, from Meta's webhooks to the requests that Meta's stand-in takes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.channels import inbound
from agents.channels import whatsapp as service
from agents.channels.models import Address, Channel, Send
from agents.channels.protocol import Media, NoFile
from agents.channels.services import channel_update
from agents.conversations.models import Conversation, Message, Turn
from tests.agents.channels.helpers import said
from tests.agents.channels.meta_helpers import answer_all, connect, post, progress, send_due, staff_says, texts
from tests.agents.conversations.helpers import ORDER
from tests.support.builders import make_agent, make_contact, make_tool
from tests.support.endpoint import Reply, hang_up
from tests.support.meta_server import ANA_ID, ANA_PHONE, SECOND_NUMBER, error
from tests.support.meta_server import whatsapp_message as message
from tests.support.meta_server import whatsapp_status as status
from tests.support.meta_server import whatsapp_webhook as webhook
from tests.support.model_server import say
from tests.tools.helpers import codes
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact
from workspaces.encryption import MASK

VOICE = b"OggS" + bytes(100)


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace)


@pytest.fixture
def channel(agent, whatsapp):
    return connect(agent, whatsapp)


@pytest.fixture
def hear(channel):
    """Post a webhook, and give its first message."""

    def hear(*messages, **more):
        assert post(channel, webhook(*messages, **more)) == 200
        return messages[0] if messages else None

    return hear


@pytest.fixture
def asked(hear, agent, endpoint, model_server, whatsapp):
    """The buttons of a question that has reached the customer."""
    make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent, confirm={})
    model_server.script(ORDER)
    hear(message())
    answer_all()
    Send.objects.update(sent_at=timezone.now() - timedelta(seconds=10))
    return [each["reply"] for each in whatsapp.sent[0]["interactive"]["action"]["buttons"]]


def echo(*args, **more):
    sent = message(*args, phone="5491123450000", user_id="", to=ANA_PHONE, **more)
    return {"field": "smb_message_echoes", "message_echoes": [sent]}


def test_connecting_checks_the_number_registers_it_and_subscribes_the_app(agent, whatsapp):
    pasted = {"access_token": f" Bearer {whatsapp.TOKEN}\n", "phone_number_id": int(SECOND_NUMBER)}
    channel = connect(agent, whatsapp, **pasted)
    assert (channel.account_id, channel.settings["verifiedName"]) == (SECOND_NUMBER, "Clínica Aurora")
    assert (whatsapp.subscribed, whatsapp.pin) == (True, None)
    assert "123456" not in str(connect(agent, whatsapp, pin="123456").secrets.reveal())
    assert whatsapp.pin == "123456"


@pytest.mark.parametrize(
    ("changes", "refused"),
    [
        ({"access_token": "EAAexpired"}, {"access_token": "token_rejected"}),
        ({"access_token": "EAA cut…", "app_secret": ""}, {"access_token": "invalid", "app_secret": "required"}),
        ({"phone_number_id": "+54 9 11 2345-0000"}, {"phone_number_id": "invalid"}),
        ({"phone_number_id": "5491123450000"}, {"phone_number_id": "rejected"}),
        ({"business_account_id": "77"}, {"business_account_id": "rejected"}),
        ({"pin": "12"}, {"pin": "invalid"}),
    ],
)
def test_wrong_credentials_are_refused_at_their_field(agent, whatsapp, changes, refused):
    assert codes(connect, agent, whatsapp, **changes) == refused
    assert (Channel.objects.count(), whatsapp.subscribed) == (0, False)


@pytest.mark.parametrize("fault", [hang_up, error(2, 503), Reply("<html>", 502)])
def test_an_outage_is_not_blamed_on_the_credentials(agent, whatsapp, fault):
    whatsapp.fail("number", fault, times=2)
    assert codes(connect, agent, whatsapp) == {"__all__": "unreachable"}


def test_a_new_token_ends_the_problem_and_another_number_is_refused(channel, whatsapp):
    Channel.objects.update(problem="Token")
    channel.refresh_from_db()
    whatsapp.access_token = "EAAnew"
    assert channel_update(channel=channel, changes={"name": "Sede"}, actor=SYSTEM).problem == "Token"
    changes = {"access_token": "EAAnew", "app_secret": MASK}
    changed = channel_update(channel=channel, changes=changes, actor=SYSTEM)
    assert (changed.problem, changed.secrets.reveal()) == ("", channel.secrets.reveal() | {"access_token": "EAAnew"})
    moved = codes(channel_update, channel=changed, changes={"phone_number_id": SECOND_NUMBER}, actor=SYSTEM)
    assert moved == {"phone_number_id": "immutable"}


def test_a_message_is_marked_read_and_answered_in_whatsapps_marks(hear, channel, whatsapp, model_server):
    model_server.script(say("**Sí**, abrimos"))
    first = hear(message("¿Abren?"))
    inbound.acknowledge(str(channel.workspace_id), str(Message.objects.get().pk))
    answer_all()
    inbound.acknowledge(str(channel.workspace_id), str(Message.objects.first().pk))
    assert [mark["message_id"] for mark in whatsapp.marks] == [first["id"]]
    assert (whatsapp.texts(f"+{ANA_PHONE}"), progress()) == (["*Sí*, abrimos"], ["sent"])
    assert Contact.objects.values_list("first_name", "whatsapp_number").get() == ("Ana", f"+{ANA_PHONE}")
    assert Contact.objects.get().sources["whatsappNumber"]["kind"] == "channel"


@pytest.mark.parametrize("sender", [{"phone": ""}, {"phone": ANA_ID, "user_id": ""}])
def test_a_customer_without_a_phone_is_answered_by_their_scoped_id(hear, whatsapp, sender):
    hear(message(**sender), contacts=[{"wa_id": ""}])
    answer_all()
    assert (whatsapp.sent[0]["recipient"], Contact.objects.get().whatsapp_number) == (ANA_ID, "")


def test_a_brazilian_is_one_contact_with_or_without_the_nine_and_is_answered_as_meta_spells_them(hear, whatsapp, agent):
    contact = make_contact(agent.workspace, whatsapp_number="+5531988765432")
    hear(message(phone="553188765432", user_id=""))
    answer_all()
    assert (Conversation.objects.get().contact, whatsapp.sent[0]["to"]) == (contact, "+553188765432")


@pytest.mark.parametrize(("phone", "listed"), [(ANA_PHONE, "+541123456789"), ("5215512345678", "+525512345678")])
def test_a_test_numbers_list_is_tried_once_in_the_other_spelling(hear, whatsapp, phone, listed):
    hear(message(phone=phone))
    for whatsapp.test_list in ([listed], []):
        staff_says("Hola")
        send_due()
    assert [each.json["to"] for each in whatsapp.received("send")] == [f"+{phone}", listed] * 2
    assert progress() == ["sent", "failed"]


@pytest.mark.parametrize(
    ("kind", "content", "more", "text"),
    [
        ("audio", {"id": "1", "voice": True}, {}, "[Nota de voz]"),
        ("image", {"id": "1", "caption": "¿Hay?"}, {}, "[Foto] ¿Hay?"),
        ("video", {"id": "1"}, {}, "[Video]"),
        ("document", {"id": "1", "filename": "a.pdf", "caption": "Va"}, {}, "[Documento: a.pdf] Va"),
        ("sticker", {"id": "1"}, {}, "[Sticker]"),
        ("location", {"latitude": -34.6, "longitude": 0, "name": "Casa"}, {}, "[Ubicación: Casa, -34.6, 0]"),
        (
            "contacts",
            [{"name": {"formatted_name": "Eva"}, "phones": [{"phone": "+1"}]}],
            {},
            "[Contacto compartido: Eva, +1]",
        ),
        ("interactive", {"list_reply": {"id": "a", "title": "Lunes", "description": "9:00"}}, {}, "Lunes\n9:00"),
        ("interactive", None, {}, "[Mensaje que no se puede mostrar: interactive]"),
        ("button", {"payload": "x", "text": "Confirmo"}, {}, "Confirmo"),
        (
            "order",
            {"product_items": [{"product_retailer_id": "R1", "quantity": 2, "item_price": 9.5, "currency": "ARS"}]},
            {},
            "[Pedido del catálogo: 2 x R1 (9.5 ARS)]",
        ),
        ("unsupported", {"type": "poll"}, {"errors": [{"code": 131051}]}, "[Mensaje que no se puede mostrar: poll]"),
        ("unsupported", None, {"errors": [{"code": 131052}]}, "[Archivo demasiado grande para recibirlo]"),
        ("hologram", {}, {}, "[Mensaje que no se puede mostrar: hologram]"),
        ("text", "Mira", {"context": {"forwarded": True}}, "[Reenviado] Mira"),
        ("text", "Info", {"referral": {"headline": "2x1"}}, "[Desde un anuncio: 2x1] Info"),
    ],
)
def test_each_type_becomes_words_for_the_model(kind, content, more, text):
    (event,) = service.parse(Channel(account_id="2"), webhook(message(content, kind, **more), number="2"))
    assert (event.text, event.media) == (text, (Media(kind, "1"),) if kind in ("audio", "image") else ())


def test_an_ads_unavailable_first_message_opens_the_conversation_and_does_not_hide_the_real_one(hear):
    first = hear(message(None, "unsupported", errors=[{"code": 131060}]))
    hear(message("Info", id=first["id"]))
    assert (texts(), Turn.objects.count()) == (["[Mensaje que no se puede mostrar]", "Info"], 1)


def test_a_message_that_comes_days_late_keeps_its_time_and_gets_no_reply(hear):
    hear(message(ago=3 * 86400))
    assert ((timezone.now() - Message.objects.get().created_at).days, Turn.objects.count()) == (3, 0)
    assert codes(staff_says, "Hola") == {"__all__": "window_closed"}


@pytest.mark.parametrize(("button", "requests"), [(0, 1), (1, 0)])
def test_a_confirmations_buttons_decide_it(asked, hear, endpoint, button, requests):
    hear(message({"type": "button_reply", "button_reply": asked[button]}, "interactive"))
    answer_all()
    assert len(endpoint.requests) == requests


@pytest.mark.parametrize(("quoted", "requests"), [("question", 1), ("older", 0)])
def test_a_yes_that_quotes_another_message_confirms_nothing(asked, hear, whatsapp, endpoint, quoted, requests):
    ids = {"question": whatsapp.sent[0]["id"], "older": Message.objects.first().external_id}
    hear(message("sí", context={"id": ids[quoted]}))
    answer_all()
    assert (len(endpoint.requests), texts()[2]) == (requests, "sí" if requests else "[En respuesta a «Hola»] sí")


def test_a_yes_written_before_the_question_went_out_confirms_nothing(asked, hear, endpoint):
    hear(message("sí", ago=60))
    answer_all()
    assert endpoint.requests == []


def test_a_yes_that_is_deleted_in_time_sends_nothing(asked, hear, endpoint):
    hear(message({"original_message_id": hear(message("sí"))["id"]}, "revoke"))
    answer_all()
    assert endpoint.requests == []


def test_edits_reactions_and_deletions_change_the_record_and_start_no_turn(hear, whatsapp):
    first = hear(message("El lunes"))["id"]
    answer_all()

    def edit(text, ago=0):
        hear(message({"original_message_id": first, "message": message(text)}, "edit", ago=ago))
        return texts()[0]

    def react(**emoji):
        hear(message({"message_id": whatsapp.sent[0]["id"], **emoji}, "reaction"))
        return Message.objects.last().reaction

    assert (edit("El jueves"), edit("El martes", ago=30)) == ("El jueves", "El jueves")
    assert (react(emoji="👍"), react()) == ("👍", "")
    hear(message({"original_message_id": first}, "revoke"))
    assert (edit("El jueves"), Message.objects.count(), Turn.objects.count()) == ("[Mensaje eliminado]", 2, 1)


def test_a_deletion_that_overtakes_its_message_still_erases_it(hear):
    hear(message())
    secret = message("Mi clave")
    hear(message({"original_message_id": secret["id"]}, "revoke"))
    hear(secret)
    assert texts() == ["Hola", "[Mensaje eliminado]"]


def test_a_customer_keeps_their_conversation_on_a_new_number_and_the_old_one_is_a_stranger(hear):
    hear(message())
    change = {"type": "user_changed_number", "wa_id": "5491155550100", "user_id": "AR.2", "previous_user_id": ANA_ID}
    hear(message(change, "system", user_id=""), contacts=None)
    hear(message("Soy yo", phone="", user_id="AR.2"))
    conversation = Conversation.objects.get()
    assert (conversation.contact.whatsapp_number, texts()) == ("+5491155550100", ["Hola", "Soy yo"])
    hear(message(user_id="AR.9"))
    assert Address.objects.get(key="AR.9").contact != conversation.contact


def test_a_customer_who_hides_their_new_number_is_not_answered_at_the_old_one(hear, whatsapp):
    hear(message())
    change = {"type": "user_changed_user_id", "user_id": "AR.2", "previous_user_id": ANA_ID}
    hear(message(change, "system", phone="", user_id=""), contacts=None)
    hear(message("Soy yo", phone="", user_id="AR.2"))
    answer_all()
    assert {(sent.get("to"), sent.get("recipient")) for sent in whatsapp.sent} == {(None, "AR.2")}
    contact = Conversation.objects.get().contact
    hear(message(user_id="AR.9"))
    assert (contact.whatsapp_number, Address.objects.get(key="AR.9").contact == contact) == ("", False)


def test_staff_writing_from_the_phone_app_pause_the_agent_and_open_no_window(hear):
    sent = echo("Soy Eva")
    hear(**sent)
    hear(**sent)
    hear(**echo({"original_message_id": sent["message_echoes"][0]["id"], "message": message("Soy Eli")}, "edit"))
    conversation = Conversation.objects.get()
    assert (said(conversation), conversation.mode) == ([("staff", "Soy Eli")], "human")
    assert (conversation.contact.whatsapp_number, codes(staff_says, "Hola")) == (
        f"+{ANA_PHONE}",
        {"__all__": "window_closed"},
    )


def test_statuses_only_move_a_send_forward(hear, whatsapp):
    hear(message())
    answer_all()
    seen = []
    for name in ("delivered", "sent", "failed", "played", "delivered"):
        hear(statuses=[status("wamid.unknown", "read"), status(whatsapp.sent[0]["id"], name)])
        seen += progress()
    assert seen == ["delivered", "delivered", "delivered", "read", "read"]


@pytest.mark.parametrize(
    ("code", "state", "words", "needs_admin"),
    [
        (190, "failed", "ya no acepta el token", True),
        (200, "failed", "permiso", True),
        (131042, "failed", "medio de pago", True),
        (131047, "failed", "plantilla aprobada", False),
        (131026, "failed", "no puede recibirlo", False),
        (131050, "failed", "pidió no recibir", False),
        (131009, "failed", "código 131009. Meta dice: «Bad ********»", False),
        (130429, "pending", "limitando", False),
        (131056, "pending", "seguidos", False),
        (131016, "pending", "pasajero", False),
    ],
)
def test_metas_refusals_are_told_in_spanish(hear, whatsapp, code, state, words, needs_admin):
    hear(message())
    whatsapp.fail("send", error(code, details=f"Bad {whatsapp.TOKEN}"))
    answer_all()
    send = Send.objects.get()
    assert (send.progress, words in send.error, bool(Channel.objects.get().problem)) == (state, True, needs_admin)


def test_a_failure_that_comes_later_is_told_too(hear, whatsapp):
    hear(message())
    answer_all()
    hear(statuses=[status(whatsapp.sent[0]["id"], "failed", errors=[{"code": 131042, "title": "Payment"}])])
    assert (progress(), Send.objects.get().error) == (["failed"], Channel.objects.get().problem)
    assert "medio de pago" in Send.objects.get().error


def test_a_voice_note_is_fetched_with_a_new_address_when_the_first_has_expired(channel, whatsapp):
    media_id = whatsapp.add_file(VOICE, "audio/ogg; codecs=opus")["id"]
    whatsapp.fail("file", Reply(b"", 404))
    assert service.fetch_media(channel, media_id, len(VOICE)) == VOICE
    assert len(whatsapp.received("media")) == 2


@pytest.mark.parametrize("left_out", [(), ["file_size"]])
def test_a_file_past_the_limit_is_refused_whether_or_not_its_size_is_told(channel, whatsapp, left_out):
    whatsapp.left_out["media"] = left_out
    with pytest.raises(NoFile, match="too_large"):
        service.fetch_media(channel, whatsapp.add_file(VOICE, "audio/ogg")["id"], 50)
    assert len(whatsapp.received("file")) == len(left_out)


@pytest.mark.parametrize("is_listed", [False, True])
def test_the_token_follows_a_redirect_only_to_a_listed_host(channel, whatsapp, endpoint, settings, is_listed):
    settings.WHATSAPP = settings.WHATSAPP | {"MEDIA_HOSTS": [endpoint.host_port] if is_listed else []}
    endpoint.respond(VOICE)
    whatsapp.fail("file", Reply(b"", 302, {"Location": endpoint.url("/file")}))
    assert service.fetch_media(channel, whatsapp.add_file(VOICE, "audio/ogg")["id"], 1000) == VOICE
    assert ("Authorization" in endpoint.requests[0].headers) == is_listed
