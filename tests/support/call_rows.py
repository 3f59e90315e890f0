"""Log rows and turns of any age, written straight to the database."""

from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from agents.conversations.models import Conversation, Turn, note_failure
from tools.models import ToolCall


def ago(**age):
    return timezone.now() - timedelta(**age)


def url(name, workspace, *args):
    return reverse(name, args=[workspace.pk, *args])


def log_call(workspace, outcome="success", at=None, **values):
    at = at or timezone.now()
    duration_ms = None if outcome in ("queued", "sending") else 100
    values = {"source": "chat", "function_name": "consultar_pedido", "duration_ms": duration_ms, **values}
    return ToolCall.objects.create(
        workspace=workspace, outcome=outcome, created_at=at, deadline=at + timedelta(minutes=5), **values
    )


def log_turn(conversation, at=None, text="Hola", status="done", outcome=None):
    """With an `outcome`, the turn makes one call a minute after it starts."""
    at, workspace = at or timezone.now(), conversation.workspace
    conversation.turn_count += 1
    Conversation.objects.filter(pk=conversation.pk).update(
        turn_count=conversation.turn_count, last_sequence=conversation.turn_count, last_message_at=at
    )
    turn = Turn.objects.create(
        workspace=workspace,
        conversation=conversation,
        sequence=conversation.turn_count,
        answers_from=conversation.turn_count,
        answers_to=conversation.turn_count,
        status=status,
        created_at=at,
        finished_at=at + timedelta(minutes=2) if status in ("done", "failed") else None,
    )
    turn.messages.create(
        workspace=workspace, conversation=conversation, sequence=turn.sequence, author="customer", text=text
    )
    if status == "failed" or outcome not in (None, "success"):
        note_failure(conversation.pk)
    if outcome:
        ids = {"turn_id": turn.pk, "conversation_id": conversation.pk, "agent_id": conversation.agent_id}
        record = log_call(workspace, outcome, at + timedelta(minutes=1), contact=conversation.contact, **ids)
        calls = [{"id": "c1", "name": record.function_name, "arguments": "{}", "logId": str(record.pk)}]
        turn.steps.create(workspace=workspace, position=1, calls=calls)
    return turn
