"""Writes over more rows than one batch takes."""

import pytest
from django.db import connection

from agents.conversations.models import Conversation, Turn
from agents.moving import agent_move
from agents.services import agent_delete
from tests.support.api_client import make_key
from tests.support.builders import make_agent, make_contact, start_chat
from tests.support.call_rows import log_turn
from tools.models import ToolCall
from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_authenticate
from workspaces.contacts.services import contact_delete

BATCH = 3


@pytest.fixture
def agent(workspace):
    return make_agent(workspace)


@pytest.fixture
def contact(workspace, agent, monkeypatch):
    monkeypatch.setattr("workspaces.deleting.BATCH_ROWS", BATCH)
    contact = make_contact(workspace)
    for _ in range(10):
        log_turn(start_chat(agent, contact), outcome="success")
    return contact


def conversations_written(write):
    """How many each statement changed or deleted."""
    counts = []

    def watch(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        if sql.startswith(('UPDATE "conversations_conversation"', 'DELETE FROM "conversations_conversation"')):
            counts.append(context["cursor"].rowcount)
        return result

    with connection.execute_wrapper(watch):
        write()
    return counts


def test_a_contact_goes_a_batch_at_a_time_and_takes_nothing_of_others(workspace, agent, contact):
    kept = log_turn(start_chat(agent, make_contact(workspace)), outcome="success")

    assert conversations_written(lambda: contact_delete(contact=contact, actor=SYSTEM)) == [3, 3, 3, 1]
    assert (list(Turn.objects.all()), ToolCall.objects.get().turn_id) == ([kept], kept.pk)


@pytest.mark.parametrize("is_moved", [False, True])
def test_an_agent_leaves_its_conversations_a_batch_at_a_time(agent, contact, other_workspace, is_moved):
    def leave():
        if is_moved:
            key = api_key_authenticate(make_key(other_workspace))
            agent_move(agent=agent, target=other_workspace, target_key=key, actor=SYSTEM)
        else:
            agent_delete(agent=agent, actor=SYSTEM)

    assert conversations_written(leave) == [3, 3, 3, 1]
    assert Conversation.objects.filter(agent=None).count() == 10
