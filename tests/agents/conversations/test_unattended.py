from datetime import timedelta

from django.utils import timezone

from agents.channels.protocol import Sender
from agents.conversations.models import Conversation
from agents.conversations.services import conversation_update, reply_post
from agents.conversations.unattended import return_due
from tests.agents.channels.helpers import make_channel, said, write
from tests.support.builders import make_agent
from workspaces.actors import SYSTEM, Actor, Door


def test_only_a_customer_left_waiting_too_long_returns_to_the_agent_and_is_answered_once(
    worker, workspace, owner, model_server
):
    timed = make_channel(make_agent(workspace, return_after_minutes=10), merge_seconds=0)
    patient, eva = make_channel(make_agent(workspace), merge_seconds=0), Actor(Door.STUDIO, owner)

    def waiting(name, minutes, channel=timed):
        chat = write(channel, sender=Sender(key=name)).conversation
        worker.drain()
        conversation_update(conversation=chat, changes={"mode": "human"}, actor=SYSTEM)
        write(channel, "¿Hay alguien?", Sender(key=name))
        Conversation.objects.filter(pk=chat.pk).update(waiting_since=timezone.now() - timedelta(minutes=minutes))
        return chat

    left, abandoned, just_taken, answered = (waiting(name, 11) for name in "abcd")
    waiting("e", 9)
    waiting("f", 9999, patient)
    for chat in (abandoned, just_taken):
        conversation_update(conversation=chat, changes={"mode": "human"}, actor=eva)
    reply_post(conversation=answered, text="Hola", actor=eva)
    Conversation.objects.filter(pk__in=[abandoned.pk, answered.pk]).update(taken_at=timezone.now() - timedelta(hours=1))

    for _scheduler in range(2):
        return_due()
    worker.drain()

    assert set(Conversation.objects.filter(mode="agent", assignee=None)) == {left, abandoned}
    assert [author for author, _text in said(left)] == ["customer", "agent"] * 2
