import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from studio.configuration.keys import ENCRYPTION_KEY_FILE, SECRET_KEY_FILE, KeyFile


class Command(BaseCommand):
    help = "Copy the SQLite database and the generated keys into a new folder. Safe while serving."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="a folder that does not exist yet")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError("This copies SQLite. Back PostgreSQL up with pg_dump, and keep the keys as well.")
        if not Path(connection.settings_dict["NAME"]).exists():
            raise CommandError(f"There is no database at {connection.settings_dict['NAME']}. Check STUDIO_DATA_DIR.")
        if folder.exists():
            raise CommandError(f"{folder} already exists. Name a new folder.")
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            # The folder gets its name only once it is whole.
            with tempfile.TemporaryDirectory(prefix="unfinished-", dir=folder.parent) as scratch:
                self._fill(Path(scratch) / "backup").rename(folder)
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"No backup was made: {error}") from error
        self.stdout.write(f"Saved in {folder}. Guard it as you do the data folder.")
        if not isinstance(settings.ENCRYPTION_KEYS, KeyFile):
            self.stdout.write("Keep STUDIO_ENCRYPTION_KEYS too: the secrets in this backup open only with it.")

    def _fill(self, folder: Path) -> Path:
        folder.mkdir(mode=0o700)
        connection.ensure_connection()
        with closing(sqlite3.connect(folder / "studio.sqlite3")) as copy:
            connection.connection.backup(copy)
        # After the database, so that a key added meanwhile is included.
        for name in (ENCRYPTION_KEY_FILE, SECRET_KEY_FILE):
            if (settings.DATA_DIR / name).exists():
                shutil.copy(settings.DATA_DIR / name, folder)
        return folder
