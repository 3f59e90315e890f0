from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest
from django.db import connection, connections
from django.utils import timezone
from django_scopes import ScopeError

from tools.models import ToolCall
from workspaces.contacts.models import Contact
from workspaces.encryption import Secret
from workspaces.prepared import Prepared, insert_once
from workspaces.scoping import across_workspaces, in_workspace


@pytest.fixture
def contacts():
    return Prepared(lambda: Contact.objects.order_by("first_name"))


@pytest.fixture
def ana(workspace):
    return Contact.objects.create(workspace=workspace, first_name="Ana", last_name="Paz")


@pytest.fixture
def neighbour(other_workspace):
    return Contact._base_manager.create(workspace=other_workspace, first_name="Zoe", last_name="Paz")


def test_each_run_has_its_own_values_and_its_own_scope(contacts, ana, neighbour):
    assert contacts.filter(last_name="Paz") == [ana]
    assert contacts.filter(last_name="Paz' OR '%s'='%s") == []
    with in_workspace(neighbour.workspace_id):
        assert contacts.filter(last_name="Paz") == [neighbour]
    with across_workspaces():
        assert contacts.filter(last_name="Paz") == [ana, neighbour]
        assert contacts.first(last_name="Paz") == ana
    assert contacts.filter(last_name="Paz") == [ana]


def test_another_workspaces_row_is_neither_read_nor_changed(contacts, ana, neighbour):
    assert contacts.get(pk=str(ana.pk)) == ana
    assert contacts.update({"pk": ana.pk}, last_name="Sol") == 1
    with pytest.raises(Contact.DoesNotExist):
        contacts.get(pk=neighbour.pk)
    assert contacts.update({"pk": neighbour.pk}, last_name="Sol") == 0
    assert dict(Contact._base_manager.values_list("first_name", "last_name")) == {"Ana": "Sol", "Zoe": "Paz"}


def test_with_no_scope_it_raises_even_once_it_is_built(contacts, other_workspace):
    for opened in (in_workspace(other_workspace.pk), across_workspaces()):
        with opened:
            contacts.filter(last_name="Paz")
            contacts.update({"last_name": "Paz"}, first_name="Ana")
    with pytest.raises(ScopeError):
        contacts.filter(last_name="Paz")
    with pytest.raises(ScopeError):
        contacts.update({"last_name": "Paz"}, first_name="Ana")


def test_lists_of_any_length(contacts, workspace):
    people = [Contact.objects.create(workspace=workspace, first_name=letter) for letter in "ABCDEFGHI"]
    for count in range(1, 10):
        assert contacts.filter(pk__in=[person.pk for person in people[-count:]]) == people[-count:]


def test_none_is_refused_as_a_lookup(contacts, workspace):
    with pytest.raises(ValueError, match="last_name=None"):
        contacts.filter(last_name=None)


def test_values_are_stored_and_read_as_the_orm_does(workspace, ana):
    calls = Prepared(lambda: ToolCall.objects.select_related("contact"))
    call = ToolCall.objects.create(workspace=workspace, deadline=timezone.now())
    headers = {"z": "100%", "a": "ñ\0"}
    values = {"request_headers": headers, "deadline": timezone.now(), "sent": True, "status_code": None}

    calls.update({"pk": call.pk}, contact=ana.pk, draft=Secret.seal("borrador"), **values)

    for stored in (ToolCall.objects.get(), calls.get(pk=call.pk, deadline__lte=timezone.now())):
        assert {name: getattr(stored, name) for name in values} == values
        assert (stored.contact, stored.draft.reveal()) == (ana, "borrador")


@pytest.mark.django_db(transaction=True)
def test_threads_do_not_see_each_others_values(contacts, ana, neighbour):
    def read_own(contact):
        try:
            with in_workspace(contact.workspace_id):
                return {found for _ in range(50) for found in contacts.filter(last_name="Paz")}
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(read_own, [ana, neighbour] * 2)) == [{ana}, {neighbour}] * 2


def test_a_row_is_inserted_once(workspace):
    call = ToolCall(workspace=workspace, deadline=timezone.now(), request_headers={"a": "100%"}, result="primero")
    assert insert_once(call)
    call.result = "segundo"
    assert not insert_once(call)
    stored = ToolCall.objects.get()
    assert (stored.result, stored.request_headers, stored.request_id) == ("primero", {"a": "100%"}, call.request_id)


@pytest.mark.django_db(transaction=True)
def test_a_read_outlives_a_migration_that_widens_its_column(contacts, ana):
    narrow = Contact._meta.get_field("first_name")
    wide = copy(narrow)
    wide.max_length += 1
    # On its own connection, psycopg would notice the change.
    migrator = connections.create_connection("default")
    assert contacts.filter(last_name="Paz") == [ana]
    with migrator.schema_editor(atomic=False) as editor:
        editor.alter_field(Contact, narrow, wide)
    try:
        assert contacts.filter(last_name="Paz") == [ana]
    finally:
        with migrator.schema_editor(atomic=False) as editor:
            editor.alter_field(Contact, wide, narrow)
        migrator.close()
