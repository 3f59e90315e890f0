import sqlite3
from pathlib import Path
from typing import Any

import psycopg
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, connection

from studio.operations.rotation import unreadable_secrets
from studio.operations.sqlite_import import import_sqlite
from studio.runtime.migrating import migrate


class Command(BaseCommand):
    help = "Copy a stopped installation's SQLite database into the empty PostgreSQL database of DATABASE_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="studio.sqlite3, in the data folder")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if connection.vendor != "postgresql":
            raise CommandError("Set DATABASE_URL to the PostgreSQL database that is to receive the data.")
        if not file.is_file():
            raise CommandError(f"There is no file at {file}.")
        migrate()
        try:
            rows = import_sqlite(file)
        except (sqlite3.Error, psycopg.Error, DatabaseError) as error:
            raise CommandError(f"Nothing was copied from {file}: {error}") from error
        self.stdout.write(f"Copied {rows} rows.")
        if unreadable := unreadable_secrets():
            raise CommandError(
                f"Stored secrets that the configured keys do not open: {len(unreadable)}. "
                "Put the contents of the old encryption.key in STUDIO_ENCRYPTION_KEYS; there is no need to copy again."
            )
