import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management import BaseCommand, CommandError, CommandParser

from agents.limits import MAX_TURN_TIME
from studio.configuration.keys import KeyFile, new_encryption_key
from studio.operations.rotation import Rotation, rotate
from studio.runtime.migrating import require_migrated

# A running turn holds the secrets that it loaded, as they were encrypted then.
OLD_KEYS_KEPT_MINUTES = int(2 * MAX_TURN_TIME.total_seconds() / 60)


class Command(BaseCommand):
    help = "Re-encrypt every stored secret with the first encryption key. Safe while serving, and safe to repeat."

    def add_arguments(self, parser: CommandParser) -> None:
        step = parser.add_mutually_exclusive_group()
        step.add_argument("--new-key", action="store_true", help="first put a new key at the front of the key file")
        step.add_argument("--drop-old-keys", action="store_true", help="then leave only the first key in the key file")

    def handle(self, *args: Any, new_key: bool, drop_old_keys: bool, **options: Any) -> None:
        require_migrated()
        keys: Any = settings.ENCRYPTION_KEYS
        if isinstance(keys, KeyFile):
            with _alone():
                rotation = self._rotate_file(keys, new_key=new_key, drop_old_keys=drop_old_keys)
        elif new_key or drop_old_keys:
            raise CommandError(
                "The keys are in STUDIO_ENCRYPTION_KEYS. Change them there, then run this with no option."
            )
        else:
            rotation = self._rotate()
        if rotation.unreadable:
            raise CommandError("Add the key that wrote the unreadable secrets, or type them again in Studio.")

    def _rotate_file(self, file: KeyFile, *, new_key: bool, drop_old_keys: bool) -> Rotation:
        if new_key:
            file.replace([new_encryption_key(), *file])
            self.stdout.write(f"Added a key to {file.path}. Back that file up again.")
        rotation = self._rotate()
        if rotation.rewritten:
            # The file's time says when an old key was last needed.
            file.path.touch()
        first, *old = file
        if drop_old_keys and old:
            if time.time() - file.path.stat().st_mtime < OLD_KEYS_KEPT_MINUTES * 60:
                raise CommandError(f"A running turn may need an old key. Try again in {OLD_KEYS_KEPT_MINUTES} minutes.")
            file.replace([first])
            self.stdout.write(f"Old keys dropped: {len(old)}.")
        return rotation

    def _rotate(self) -> Rotation:
        rotation = rotate()
        for stored in rotation.unreadable:
            self.stderr.write(f"No key opens {stored}")
        self.stdout.write(
            f"Re-encrypted: {rotation.rewritten}. Already current: {rotation.current}. "
            f"Unreadable: {len(rotation.unreadable)}."
        )
        return rotation


@contextmanager
def _alone() -> Iterator[None]:
    """Two runs that both rewrote the key file would lose one's key."""
    with (settings.DATA_DIR / "rotate.lock").open("w") as lock:
        if not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
            raise CommandError("Another rotate_keys is running.")
        yield
