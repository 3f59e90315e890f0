from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.models import RESTORED, Turn, TurnStatus
from studio.operations.rotation import unreadable_secrets
from studio.runtime.migrating import migrate
from workspaces.scoping import across_workspaces


class Command(BaseCommand):
    help = "Make a restored database safe to serve. Run it before any server or worker starts."

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        self.stdout.write(f"Open turns failed: {self._fail_open_turns()}.")
        if unreadable := unreadable_secrets():
            raise CommandError(
                f"Stored secrets that the configured keys do not open: {len(unreadable)}. Restore the keys too."
            )
        self.stdout.write("Every stored secret opens.")

    def _fail_open_turns(self) -> int:
        """A turn that was waiting in the backup has probably run since, and must not book or charge again."""
        error = _(
            "Se restauró una copia de seguridad. Este mensaje pudo haberse atendido: revísalo antes de repetirlo."
        )
        with across_workspaces(), transaction.atomic():
            open_turns = Turn.objects.filter(finished_at=None)
            open_turns.update(status=TurnStatus.RUNNING)
            return sum(turn_state.fail(turn, RESTORED, error) for turn in open_turns)
