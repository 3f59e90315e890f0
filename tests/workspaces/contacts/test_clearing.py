"""Deleting a property that more contacts hold than one batch takes."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_agent, make_tool, run, send_message, start_chat
from workspaces.contacts import tasks
from workspaces.contacts.models import Contact, DeletedProperty
from workspaces.contacts.services import contact_update, property_definition_create, property_definition_delete


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr("workspaces.contacts.clearing.BATCH_ROWS", 3)


@pytest.fixture
def holders(add):
    return [add(properties={"dni": f"secreto-{number}", "puntos": 1}) for number in range(10)]


@pytest.fixture
def half_cleared(holders, definitions, actor, monkeypatch):
    """The last holder, whom no worker has reached."""
    with monkeypatch.context() as patch:
        patch.setattr("workspaces.contacts.services.enqueue", lambda *task: None)
        property_definition_delete(definition=definitions["dni"], actor=actor)
    assert stored("dni") == 7
    return holders[-1]


def stored(codename):
    return Contact.objects.filter(properties__has_key=codename).count()


def test_the_request_does_the_same_work_however_many_hold_it(workspace, definitions, actor):
    def queries(codename, count):
        Contact.objects.bulk_create(Contact(workspace=workspace, properties={codename: 1}) for _ in range(count))
        with CaptureQueriesContext(connection) as captured:
            property_definition_delete(definition=definitions[codename], actor=actor)
        assert stored(codename) == count - 3
        return len(captured)

    assert queries("dni", 5) == queries("puntos", 50)


def test_a_worker_removes_the_rest_even_from_contacts_made_at_one_instant(worker, holders, definitions, actor):
    Contact.objects.update(created_at=timezone.now())
    property_definition_delete(definition=definitions["dni"], actor=actor)
    worker.drain()

    assert (stored("dni"), stored("puntos"), DeletedProperty.objects.count()) == (0, 10, 0)
    assert not Contact.objects.filter(search_text__contains="secreto").exists()


def test_a_lost_task_is_made_up_for(worker, half_cleared):
    tasks.resume_clearing.delay()
    worker.drain()

    assert (stored("dni"), DeletedProperty.objects.count()) == (0, 0)


def test_a_value_that_is_still_stored_is_neither_shown_nor_sent(worker, workspace, half_cleared, endpoint, actor):
    agent = make_agent(workspace, model="simulator")
    tool, arguments = (
        make_tool(workspace, endpoint.url(), agent=agent),
        {"numero": "{{contact.dni}}/{{contact.puntos}}"},
    )
    run(tool, arguments, half_cleared)
    send_message(start_chat(agent, half_cleared), f"/consultar_pedido {json.dumps(arguments)}")
    listed = ApiClient(make_key(workspace)).get("contacts/").json()["results"]

    assert [request.json["numero"] for request in endpoint.requests] == ["/1", "/1"]
    assert [row["properties"] for row in listed] == [{"puntos": 1}] * 10
    assert contact_update(contact=half_cleared, changes={"first_name": "Ana"}, actor=actor).properties == {"puntos": 1}


def test_a_new_property_with_the_same_codename_starts_empty(workspace, half_cleared, actor):
    property_definition_create(workspace=workspace, values={"codename": "dni", "label": "DNI"}, actor=actor)
    assert (stored("dni"), DeletedProperty.objects.count()) == (0, 0)

    saved = contact_update(contact=half_cleared, changes={"properties": {"dni": "7"}}, actor=actor)
    assert saved.values_by_codename()["dni"] == "7"
