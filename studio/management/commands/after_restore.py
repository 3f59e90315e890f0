from typing import Any

from django.core.management import BaseCommand, CommandError

from agents.conversations.recovery import fail_restored_turns
from studio.operations.rotation import unreadable_secrets
from studio.runtime.migrating import migrate


class Command(BaseCommand):
    help = "Make a restored database safe to serve. Run it before any server or worker starts."

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        self.stdout.write(f"Open turns failed: {fail_restored_turns()}.")
        if unreadable := unreadable_secrets():
            raise CommandError(
                f"Stored secrets that the configured keys do not open: {len(unreadable)}. Restore the keys too."
            )
        self.stdout.write("Every stored secret opens.")
