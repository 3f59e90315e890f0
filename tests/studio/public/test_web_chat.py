from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from kombu.exceptions import OperationalError

from agents.channels.models import Address
from agents.channels.services import channel_delete, channel_update
from agents.channels.web.allowance import TooMany, count_message
from agents.channels.web.markup import to_html
from agents.conversations.models import Conversation, Message
from agents.conversations.services import conversation_delete, reply_post
from agents.services import agent_update
from tests.agents.channels.helpers import make_channel
from tests.studio.doors.looking import database_rows
from tests.studio.public.visiting import Visitor
from tests.support.builders import make_contact, make_tool
from tests.support.model_server import call, fail, say
from tests.support.processes import wait_until
from tools.models import ToolCall
from workspaces.actors import SYSTEM, Actor, Door


def page_of(client, channel):
    return client.get(reverse("web-chat", args=[channel.pk]))


def test_opening_the_chat_writes_no_row_and_sets_no_cookie(client, channel, visitor):
    before = list(database_rows())

    answers = [page_of(client, channel), client.get(reverse("web-chat-widget", args=[channel.pk]))]

    assert [(answer.status_code, dict(answer.cookies)) for answer in answers] == [(200, {})] * 2
    assert visitor.read()["messages"] == []
    assert list(database_rows()) == before


def test_a_visitor_sees_the_reply_and_nothing_of_its_calls(visitor, agent, model_server, endpoint, worker):
    make_tool(agent.workspace, endpoint.url(), agent=agent)
    endpoint.respond({"interno": "bodega-7"})
    model_server.script(call("consultar_pedido", {"numero": "1"}), say("Va **en camino**."))

    visitor.post("<b>Mi pedido</b>")
    worker.drain()

    assert visitor.said() == [
        ("customer", "<p>&lt;b&gt;Mi pedido&lt;/b&gt;</p>"),
        ("agent", "<p>Va <strong>en camino</strong>.</p>"),
    ]
    assert not any(hidden in str(visitor.read()) for hidden in ("bodega-7", "consultar_pedido"))


def test_a_visitor_is_shown_neither_an_error_nor_who_replied(visitor, model_server, owner, worker):
    model_server.script(fail(401, {"error": {"message": "clave-mala"}}))
    visitor.post()
    worker.drain()
    reply_post(conversation=Conversation.objects.get(), text="Te ayudo yo.", actor=Actor(Door.STUDIO, owner))

    news = visitor.read()

    assert [message["author"] for message in news["messages"]] == ["customer", "agent", "staff"]
    assert (news["withPerson"], news["typing"]) == (True, False)
    assert not any(hidden in str(news) for hidden in ("clave-mala", owner.email))


def test_a_visitor_is_anonymous_and_reads_only_their_own_conversation(channel, visitor, workspace):
    ana = make_contact(workspace, email="ana@example.com")
    visitor.post("Soy ana@example.com")
    other_chat = Visitor(make_channel(channel.agent))
    other_chat.client = visitor.client

    assert visitor.read()["typing"]
    assert Conversation.objects.get().contact != ana
    assert Visitor(channel).read(**visitor.watching())["messages"] == []
    assert other_chat.read()["messages"] == []
    assert visitor.headers["X-Visitor"] not in Address.objects.get().key


def test_an_agent_that_saves_a_typed_e_mail_does_not_reach_its_owner(visitor, agent, workspace, worker):
    ana = make_contact(workspace, email="ana@example.com")
    agent_update(agent=agent, changes={"writes_contact": ["email"]}, actor=SYSTEM)

    visitor.post('/save_contact_data {"email": "ana@example.com"}')
    worker.drain()

    conversation = Conversation.objects.get()
    assert ToolCall.objects.get().function_name == "save_contact_data"
    assert (conversation.contact == ana, conversation.contact.email) == (False, "")


def test_with_the_broker_down_a_message_is_stored_and_later_answered(visitor, worker):
    with patch("celery.Task.apply_async", side_effect=OperationalError):
        assert visitor.post().status_code == 202
        assert visitor.said() == [("customer", "<p>Hola</p>")]

    wait_until(lambda: [author for author, _ in visitor.said()] == ["customer", "agent"], what="the reply")


def test_a_page_gets_only_what_is_new_and_starts_over_when_its_conversation_was_erased(visitor):
    visitor.post("Uno")
    query = visitor.watching()
    assert visitor.client.get(visitor.path, query).status_code == 204

    visitor.post("Dos")
    assert [message["html"] for message in visitor.read(**query)["messages"]] == ["<p>Dos</p>"]

    conversation_delete(conversation=Conversation.objects.get(), actor=SYSTEM)
    visitor.post("Tres")
    assert [message["html"] for message in visitor.read(**query)["messages"]] == ["<p>Tres</p>"]


def test_a_long_conversation_comes_a_page_at_a_time(visitor):
    for text in "abc":
        visitor.post(text)

    with patch("agents.channels.web_chat.PAGE_MESSAGES", 2):
        pages = [visitor.read(), visitor.read(hasta=1)]

    assert [([each["sequence"] for each in page["messages"]], page["hasEarlier"]) for page in pages] == [
        ([2, 3], True),
        ([1], False),
    ]


@pytest.mark.parametrize(("answer", "sent"), [("button", 1), ("typed", 1), ("typed before the question showed", 0)])
def test_only_a_yes_to_the_question_on_screen_sends_the_call(visitor, agent, endpoint, worker, answer, sent):
    make_tool(agent.workspace, endpoint.url(), agent=agent, confirm={"question": "¿Lo busco?"})
    visitor.post('/consultar_pedido {"numero": "1"}')
    worker.drain()
    news = visitor.read()

    if answer == "button":
        visitor.post("", confirmation={"id": news["question"], "accept": True}, seen=news["last"])
    else:
        visitor.post("sí", seen=news["last"] if answer == "typed" else 1)
    worker.drain()

    assert (len(endpoint.requests), visitor.read()["question"]) == (sent, None)


def test_the_twenty_first_message_of_a_minute_is_refused_but_a_retry_is_not(channel, visitor):
    statuses = [visitor.post(id=f"mensaje-{number}").status_code for number in (0, *range(21), 0)]

    assert statuses == [202] * 21 + [429, 202]
    assert Message.objects.count() == 20
    assert Visitor(channel).post().status_code == 202


def accepted(channel, addresses):
    count = 0
    for number, address in enumerate(addresses):
        try:
            count_message(channel, f"{address}-{number}", address)
            count += 1
        except TooMany:
            pass
    return count


def test_new_visitors_from_one_network_share_its_limit(channel):
    assert accepted(channel, ["203.0.113.7"] * 70) == 60
    assert accepted(channel, [f"2001:db8::{number}" for number in range(70)]) == 60


def test_one_address_cannot_use_up_the_day_and_studio_says_when_all_have(channel, studio, workspace):
    channel = channel_update(channel=channel, changes={"daily_limit": 100}, actor=SYSTEM)

    assert accepted(channel, ["203.0.113.7"] * 200) == 25
    assert accepted(channel, [f"198.51.100.{number % 5}" for number in range(100)]) == 75
    assert Visitor(channel, address="192.0.2.1").post().status_code == 429
    assert "Límite alcanzado" in studio.get(reverse("channel-list", args=[workspace.pk])).text

    channel_update(channel=channel, changes={"daily_limit": 101}, actor=SYSTEM)
    assert Visitor(channel, address="192.0.2.1").post().status_code == 202


def test_a_malformed_message_is_refused_and_stores_nothing(client, visitor):
    bodies = [{"text": " "}, {"text": "a" * 4001}, {"text": "\0"}, {"text": 7}, {"id": "x"}, {"seen": -1}]
    bodies += [{"confirmation": {"id": "x", "accept": True}}, {"confirmation": []}]
    answers = [visitor.post(**body) for body in bodies]
    answers += [visitor.client.post(visitor.path, raw, "application/json") for raw in (b"\xff", "[]", "[" * 9999)]

    assert {answer.status_code for answer in answers} == {400}
    assert client.post(visitor.path, {"id": "12345678", "text": "Hola"}, "application/json").status_code == 401
    assert not Address.objects.exists()


def test_a_deleted_chat_says_so(client, channel, visitor):
    channel_delete(channel=channel, actor=SYSTEM)

    assert "ya no está disponible" in page_of(client, channel).text
    assert visitor.post().status_code == 404


def test_only_under_the_simulator_does_the_page_say_so_and_name_the_functions(client, channel, agent, settings):
    make_tool(agent.workspace, "https://api.example.com/", agent=agent)
    simulated = page_of(client, channel).text
    settings.DEFAULT_MODEL = "openai:gpt"
    real = page_of(client, channel).text

    assert [(word in simulated, word in real) for word in ("simulador", "/consultar_pedido")] == [(True, False)] * 2


@pytest.mark.parametrize(
    ("typed", "ancestors"),
    [
        ([], "*"),
        ([" Tienda.com/productos?a=1 ", ""], "https://tienda.com https://www.tienda.com"),
        (["https://www.ñandú.mx:443"], "https://www.xn--and-6ma2c.mx https://xn--and-6ma2c.mx"),
        (["*.tienda.com", "http://127.0.0.1:8080"], "http://127.0.0.1:8080 https://*.tienda.com"),
    ],
)
def test_only_the_allowed_sites_may_frame_the_chat(client, agent, typed, ancestors):
    page = page_of(client, make_channel(agent, allowed_origins=typed))
    policy = dict(each.split(" ", 1) for each in page["Content-Security-Policy"].split("; "))

    assert sorted(policy["frame-ancestors"].split()) == ancestors.split()
    assert "X-Frame-Options" not in page


@pytest.mark.parametrize("typed", ["mi tienda", "a.com; script-src *", "ftp://a.com", "ana@a.com", "a.com:x", "*", 7])
def test_what_is_not_a_site_is_refused(agent, typed):
    with pytest.raises(ValidationError) as refusal:
        make_channel(agent, allowed_origins=[typed])

    assert list(refusal.value.message_dict) == ["allowed_origins"]


def test_markdown_gives_links_but_no_markup_script_or_image_of_the_models_choosing():
    html = to_html(
        "<script>a</script> [b](javascript:alert(1)) [c](/admin/) [d](data:text/html,x) ![e](https://a.example/e.png)\n"
        "Paga en https://pago.example.com/a_b_c.\n\n|a|\n|:-:|\n|1|"
    )

    assert not any(each in html for each in ("<script", "<img", 'href="j', 'href="/', 'href="d', "style="))
    assert '<a href="https://pago.example.com/a_b_c" target="_blank" rel="noopener noreferrer nofollow">' in html
    assert "<td>1</td>" in html
