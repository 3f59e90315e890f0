"""Messages stand apart from turns: several may share one, and some have none."""

import re

from django.db.models import F

from agents.conversations.models import Conversation, Message, Turn
from agents.conversations.transcripts import lines_of
from studio.operations.retention import enforce_retention
from tests.agents.conversations.helpers import ORDER, answer, deliver, post
from tests.support.call_rows import ago
from tests.support.model_server import say


def add(chat, author, text, **values):
    Conversation.objects.update(last_sequence=F("last_sequence") + 1)
    chat.refresh_from_db()
    return chat.messages.create(
        workspace=chat.workspace, sequence=chat.last_sequence, author=author, text=text, **values
    )


def shown(request):
    return [
        (message["role"], re.sub(r"\[\w{3} [-0-9 :]+\] ", "", message["content"]))
        for message in request.json["messages"][1:]
    ]


def test_one_turn_answers_a_range_of_messages(chat, model_server):
    turn = post(chat, "Hola")
    Turn.objects.update(answers_to=add(chat, "customer", "¿Abren hoy?", turn=turn).sequence)
    post(chat, "Gracias")
    model_server.script(say("Sí"))
    assert deliver(turn).reply == "Sí"
    assert shown(model_server.requests[0]) == [("user", "Hola\n\n¿Abren hoy?")]
    assert [line.text for line in lines_of(chat, limit=9)] == ["Hola", "¿Abren hoy?", "Sí", "Gracias"]


def test_messages_without_a_turn_are_read_and_remembered_in_their_place(chat, model_server):
    add(chat, "agent", "Tu cita es mañana")
    model_server.script(say("Anotado"))
    answer(chat, "Confirmo")
    add(chat, "customer", "¿Hay parking?")
    add(chat, "staff", "Sí, gratis")
    answer(chat, "Genial")
    said = ["Tu cita es mañana", "Confirmo", "Anotado", "¿Hay parking?", "Sí, gratis", "Genial"]
    request = model_server.requests[-1]
    assert [text.partition("\n\n[System note")[0] for _role, text in shown(request)][-6:] == said
    assert ["A person on the business's team" in note for note in request.notes] == [True]
    assert [line.text for line in lines_of(chat, limit=6)] == said


def test_a_reply_is_read_after_its_message_although_it_arrived_later(chat, model_server):
    first, second = post(chat, "a"), post(chat, "b")
    model_server.script(ORDER, say("A"), say("B"))
    deliver(first), deliver(second)
    assert list(chat.messages.values_list("text", flat=True)) == ["a", "b", "A", "B"]

    pages, after = [], None
    while lines := lines_of(chat, limit=2, after=after):
        pages.append([line.text or line.calls[0].name for line in lines])
        after = lines[-1].place
    assert pages == [["a", "consultar_pedido"], ["A", "b"], ["B"]]
    assert [line.text for line in lines_of(chat, limit=3, latest=True)] == ["A", "b", "B"]
    assert [line.text for line in lines_of(chat, limit=9, author="agent", turn_id=first.pk)] == ["", "A"]


def test_a_turn_records_the_agents_version_and_each_steps_model(chat, agent, model_server):
    model_server.script(ORDER, say("Listo"))
    turn = answer(chat)
    assert turn.agent_version == agent.version
    assert list(turn.steps.values_list("position", "model", "is_last")) == [
        (1, "compatible:test", False),
        (2, "compatible:test", True),
    ]
    assert [[call["name"] for call in message.calls] for message in turn.messages.all()] == [[], ["consultar_pedido"]]


def test_a_message_without_a_turn_ages_by_itself_and_keeps_its_conversation_until_then(chat, workspace):
    add(chat, "staff", "Antiguo", created_at=ago(days=31))
    add(chat, "staff", "Reciente")
    Conversation.objects.update(last_message_at=ago(days=40))
    workspace.retention_days = 30
    workspace.save()
    enforce_retention()
    assert list(Message.objects.values_list("text", flat=True)) == ["Reciente"]
