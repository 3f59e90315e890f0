from copy import copy

import pytest
from django.db import connection, connections

from tests.support.builders import make_contact
from workspaces.contacts.models import Contact


@pytest.mark.django_db(transaction=True)
def test_a_repeated_read_outlives_a_migration_that_widens_its_column(workspace):
    ana = make_contact(workspace)
    narrow = Contact._meta.get_field("first_name")
    wide = copy(narrow)
    wide.max_length += 1
    for _time in range(connection.settings_dict["OPTIONS"].get("prepare_threshold", 0) + 2):
        assert Contact.objects.get(first_name="Ana") == ana
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT statement FROM pg_prepared_statements")
            assert any("contacts_contact" in statement for (statement,) in cursor)
    # On its own connection, psycopg would notice the change.
    migrator = connections.create_connection("default")
    with migrator.schema_editor(atomic=False) as editor:
        editor.alter_field(Contact, narrow, wide)
    try:
        assert Contact.objects.get(first_name="Ana") == ana
    finally:
        with migrator.schema_editor(atomic=False) as editor:
            editor.alter_field(Contact, wide, narrow)
        migrator.close()
