"""Bringing the database up to date, one process at a time."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files import locks
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

_LOCK_ID = zlib.crc32(b"puente-studio migrations")


def migrate() -> None:
    with _reaching_it(), _exclusive():
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def require_migrated() -> None:
    with _reaching_it():
        executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise CommandError("The database is empty or out of date. Check DATABASE_URL, or run migrate first.")


@contextmanager
def _reaching_it() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise CommandError(f"Cannot prepare the database ({error}). Check DATABASE_URL.") from error


@contextmanager
def _exclusive() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_LOCK_ID])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_LOCK_ID])
    else:
        with (settings.DATA_DIR / "migrate.lock").open("w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
