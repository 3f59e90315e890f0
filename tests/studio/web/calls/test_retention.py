import re

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.conversations.models import Conversation, Message, Turn
from studio.operations import retention
from studio.operations.retention import enforce_retention
from tests.support.builders import make_agent, make_contact, make_tool, run, send_message, start_chat
from tests.support.call_rows import ago, log_call, log_turn, url
from tests.support.model_server import call
from tests.support.processes import wait_until
from tests.support.stack import ROOT, Stack
from tools.actions.models import Delivery
from tools.actions.services import action_create
from tools.models import ToolCall
from tools.stats.tasks import roll_up
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_delete
from workspaces.scoping import in_workspace


def keep_for(workspace, days):
    workspace.retention_days = days
    workspace.save()


def saved_days(workspace):
    workspace.refresh_from_db()
    return workspace.retention_days


def announce_emails(workspace, address):
    action_create(workspace=workspace, values={"name": "CRM", "codename": "email", "url": address}, actor=SYSTEM)


def tables_holding(text):
    """Searches every column of every table, a few rows at a time."""
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    found = set()
    for table in tables & set(connection.introspection.table_names()):
        with connection.chunked_cursor() as cursor:
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            while rows := cursor.fetchmany(100):
                if text.lower() in repr(rows).lower():
                    found.add(table)
    return found


@pytest.mark.both_databases
def test_old_turns_calls_and_emptied_conversations_go_in_batches(workspace, other_workspace, monkeypatch):
    monkeypatch.setattr(retention, "BATCH_ROWS", 2)
    keep_for(workspace, 30)
    agent = make_agent(workspace)
    finished, ongoing, just_opened = start_chat(agent), start_chat(agent), start_chat(agent)
    for chat in (finished, finished, finished, ongoing, ongoing):
        log_turn(chat, ago(days=31), outcome="success")
    recent = log_turn(ongoing, ago(days=29), outcome="success")
    log_call(workspace, at=ago(days=31), source="api")
    log_call(other_workspace, at=ago(days=900))

    enforce_retention()

    assert set(Conversation.objects.all()) == {ongoing, just_opened}
    assert list(Turn.objects.all()) == [recent]
    assert {message.turn_id for message in Message.objects.all()} == {recent.pk}
    assert ToolCall.objects.get().turn_id == recent.pk
    with in_workspace(other_workspace.pk):
        assert ToolCall.objects.count() == 1


@pytest.mark.both_databases
def test_a_call_stays_while_its_turn_does(workspace):
    keep_for(workspace, 1)
    agent = make_agent(workspace)
    log_turn(start_chat(agent), ago(days=1, seconds=90), outcome="success")
    log_turn(start_chat(agent), ago(days=5), status="running", outcome="success")

    enforce_retention()

    assert (Conversation.objects.count(), Turn.objects.count(), ToolCall.objects.count()) == (2, 2, 2)


@pytest.mark.both_databases
def test_old_deliveries_go_too(workspace):
    keep_for(workspace, 30)
    announce_emails(workspace, "https://crm.example.com/")
    old, recent = (make_contact(workspace, email=f"{name}@example.com") for name in ("ana", "luis"))
    Delivery.objects.update(due_at=None)
    Delivery.objects.filter(contact=old).update(created_at=ago(days=31))

    enforce_retention()

    assert Delivery.objects.get().contact == recent


def test_shortening_needs_confirmation_and_lengthening_does_not(studio, workspace):
    address = url("retention-settings", workspace)

    assert "¿Conservar solo 90 días?" in studio.post(address, {"retention_days": " 90 días"}).text
    assert saved_days(workspace) is None
    studio.post(address, {"retention_days": "90", "confirmed": "1"})
    assert "¿Conservar solo 1 día?" in studio.post(address, {"retention_days": "1"}).text
    assert saved_days(workspace) == 90
    studio.post(address, {"retention_days": "365"})
    assert saved_days(workspace) == 365
    studio.post(address, {"retention_days": ""})
    assert saved_days(workspace) is None


@pytest.mark.parametrize("typed", ["0", "-3", "1.000", "1,5", "3651", "un mes"])
def test_a_doubtful_period_is_refused(studio, workspace, typed):
    page = studio.post(url("retention-settings", workspace), {"retention_days": typed, "confirmed": "1"}).text

    assert "entre 1 y 3650" in page
    assert f'value="{typed}"' in page
    assert saved_days(workspace) is None


def test_a_viewer_cannot_change_the_period(studio, workspace, viewer):
    studio.force_login(viewer)

    assert studio.post(url("retention-settings", workspace), {"retention_days": 1, "confirmed": 1}).status_code == 403


def test_deleting_a_contact_leaves_none_of_their_data(workspace, worker, endpoint, model_server):
    agent = make_agent(workspace)
    tool = make_tool(workspace, endpoint.url("/pedidos"), agent=agent)
    announce_emails(workspace, endpoint.url("/crm"))
    contacts = {}
    for name in ("Zenobia", "Wenceslao"):
        endpoint.respond(f'{{"cliente":"{name}"}}')
        contact = contacts[name] = make_contact(workspace, first_name=name, email=f"{name}@example.com")
        worker.drain()
        model_server.script(call("consultar_pedido", {"numero": "{{contact.email}}"}))
        send_message(start_chat(agent, contact), f"Soy {name}")
        run(tool, {"numero": "{{contact.firstName}}"}, contact)
    ToolCall.objects.update(created_at=ago(hours=1))
    roll_up()
    holders = tables_holding("Zenobia")
    assert {model._meta.db_table for model in (Message, Turn, ToolCall)} <= holders

    with CaptureQueriesContext(connection) as queries:
        contact_delete(contact=contacts["Zenobia"], actor=SYSTEM)

    assert tables_holding("Zenobia") == set()
    assert tables_holding("Wenceslao") == holders
    # Rows are locked and deleted by their ids, so a long history is never held in memory.
    loaded = " ".join(query["sql"] for query in queries if query["sql"].startswith("SELECT"))
    assert not re.search(r'"text"|"result"|"reply"', loaded)


SEED = """
from tests.support.call_rows import ago, log_turn
from tests.support.builders import make_agent, start_chat
from workspaces.models import Workspace
from workspaces.scoping import in_workspace
workspace = Workspace.objects.get()
with in_workspace(workspace.pk):
    agent = make_agent(workspace)
    for days in (40, 2):
        log_turn(start_chat(agent), ago(days=days), outcome="success")
Workspace.objects.update(retention_days=30)
"""
COUNT = """
from agents.conversations.models import Conversation, Turn
from tools.models import ToolCall
from tools.stats.models import RollupMark
print(*(model._base_manager.count() for model in (Conversation, Turn, ToolCall, RollupMark)))
"""


@pytest.mark.stack
@pytest.mark.parametrize("embedded", [True, False], ids=["embedded", "production"])
def test_the_schedule_enforces_retention_and_rolls_up(embedded):
    env = {"DJANGO_SETTINGS_MODULE": "tests.support.hurried_settings", "PYTHONPATH": str(ROOT)}
    with Stack(embedded=embedded, env=env) as stack:
        stack.create_workspace()
        stack.python(SEED)

        assert wait_until(lambda: stack.python(COUNT) == "1 1 1 1", timeout=90, what="the old conversation to go")
