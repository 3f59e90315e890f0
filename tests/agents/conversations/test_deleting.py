"""A customer is deleted at each moment of a turn, and a turn runs at each moment of the deletion."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count

import pytest
from django.core.exceptions import ObjectDoesNotExist
from django.db import connection

from agents.conversations.models import Conversation, Message, Step, Turn
from agents.conversations.services import conversation_delete
from agents.conversations.tasks import run_turn
from tests.agents.conversations.helpers import ORDER, post
from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_contact, start_chat
from tests.support.model_server import say
from tools.direct_calls import run_start
from tools.models import Source, ToolCall
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_delete
from workspaces.scoping import in_workspace

pytestmark = pytest.mark.django_db(transaction=True)


def interrupt(workspace, first, second, *, after):
    """Start `second` once `first` has run that many statements. False if it ran fewer."""
    statements, started = count(1), []

    def elsewhere():
        try:
            with in_workspace(workspace.pk):
                second()
        finally:
            connection.close()

    def watch(execute, *statement):
        result = execute(*statement)
        if next(statements) == after:
            started.append(pool.submit(elsewhere))
            # It ends at once unless it needs a lock that `first` holds.
            wait(started, timeout=0.05 if connection.in_atomic_block else 30)
        return result

    with ThreadPoolExecutor(1) as pool:
        with connection.execute_wrapper(watch):
            first()
        for future in started:
            future.result()
    return bool(started)


@pytest.mark.needs_postgresql
@pytest.mark.parametrize("target", ["contacts", "conversations"])
@pytest.mark.parametrize(("order", "stride"), [(1, 1), (-1, 3)], ids=["deleted in a turn", "a turn in the deletion"])
def test_deleting_always_succeeds_and_leaves_nothing(workspace, agent, tool, model_server, target, order, stride):
    api = ApiClient(make_key(workspace))

    def race(moment):
        model_server.reset()
        model_server.script(ORDER, say("Va en camino."))
        chat = start_chat(agent, make_contact(workspace))

        def talk():
            with suppress(ObjectDoesNotExist):
                run_turn(str(workspace.pk), str(post(chat).pk))

        def delete():
            assert api.delete(f"{target}/{chat.contact_id if target == 'contacts' else chat.pk}/").status_code == 204

        return interrupt(workspace, *[talk, delete][::order], after=moment)

    moment = 1
    while race(moment):
        left = [model.__name__ for model in (Conversation, Turn, Message, Step, ToolCall) if model.objects.exists()]
        assert not left, f"After statement {moment}"
        moment += stride
    assert moment > 10


def test_a_call_whose_conversation_has_just_been_deleted_is_not_sent(workspace, chat, model_server, endpoint):
    model_server.script(ORDER, say("Va en camino."))
    turn, deleted = post(chat), []

    def delete_once_the_step_is_stored(execute, sql, *rest):
        if '"tools_tool"' in sql and not deleted and not connection.in_atomic_block and Step.objects.exists():
            deleted.append(chat)
            conversation_delete(conversation=chat, actor=SYSTEM)
        return execute(sql, *rest)

    with connection.execute_wrapper(delete_once_the_step_is_stored):
        run_turn(str(workspace.pk), str(turn.pk))

    assert (deleted, endpoint.requests, ToolCall.objects.count()) == ([chat], [], 0)


def test_nothing_can_be_started_for_a_contact_who_has_just_been_deleted(workspace, agent, tool):
    contact = make_contact(workspace)
    contact_delete(contact=contact, actor=SYSTEM)

    with pytest.raises(ObjectDoesNotExist):
        start_chat(agent, contact)
    with pytest.raises(ObjectDoesNotExist):
        run_start(workspace=workspace, tool=tool, arguments="{}", contact=contact, source=Source.API)
