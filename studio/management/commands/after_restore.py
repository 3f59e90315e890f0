from typing import Any

from django.core.management import BaseCommand, CommandError

from agents.channels.outbox import give_up_restored_sends
from agents.conversations.recovery import fail_restored_turns
from studio.operations.alerts.outbox import give_up_restored_emails
from studio.operations.rotation import unreadable_secrets
from studio.runtime.migrating import migrate


class Command(BaseCommand):
    help = "Make a restored database safe to serve. Run it before any server or worker starts."

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        self.stdout.write(f"Open turns failed: {fail_restored_turns()}.")
        self.stdout.write(f"Replies that will not be sent again: {give_up_restored_sends()}.")
        self.stdout.write(f"E-mailed alerts that will not be sent again: {give_up_restored_emails()}.")
        if unreadable := unreadable_secrets():
            raise CommandError(
                f"Stored secrets that the configured keys do not open: {len(unreadable)}. Restore the keys too."
            )
        self.stdout.write("Every stored secret opens.")
