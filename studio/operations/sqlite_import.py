"""Copying a SQLite database into PostgreSQL.

Values go column to column, as stored. A dump and load through the models would cut times to milliseconds, and rewrite
JSON and `auto_now` columns.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from workspaces.models import User, Workspace


def import_sqlite(path: Path) -> int:
    """All or nothing. Returns the number of rows."""
    models = [
        each for each in apps.get_models(include_auto_created=True) if each._meta.managed and not each._meta.proxy
    ]
    tables = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in models)
    with (
        closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source,
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        # One snapshot for every table.
        source.execute("BEGIN")
        if set(source.execute("SELECT app, name FROM django_migrations")) != set(
            MigrationRecorder(connection).applied_migrations()
        ):
            raise CommandError(f"{path} is from another version. Run migrate on it first, with DATABASE_URL unset.")
        cursor.execute(f"LOCK {tables}")
        if User.objects.exists() or Workspace.objects.exists():
            raise CommandError("The PostgreSQL database already has users or workspaces. Name an empty one.")
        # Migrating made permissions and content types, whose ids may differ from the source's.
        cursor.execute(f"TRUNCATE {tables}")
        # SQLite keeps times in UTC, without saying so.
        cursor.execute("SET LOCAL TIME ZONE 'UTC'")
        rows = sum(_copy(model, source) for model in models)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        cursor.execute(f"ANALYZE {tables}")
    return rows


def _copy(model: type[Model], source: sqlite3.Connection) -> int:
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    columns = [quote(str(field.column)) for field in model._meta.local_concrete_fields]
    # Qualified, because SQLite reads a quoted name that is no column as a string.
    selected = ", ".join(f"{table}.{column}" for column in columns)
    with connection.cursor() as cursor:
        with cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
            for row in source.execute(f"SELECT {selected} FROM {table}"):
                copy.write_row(row)
        return cursor.rowcount
