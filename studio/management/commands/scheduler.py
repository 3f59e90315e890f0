from typing import Any

from django.core.management import BaseCommand

from studio.management.options import require_redis
from studio.runtime.scheduler import Scheduler
from studio.runtime.supervisor import Supervisor, notify


class Command(BaseCommand):
    help = "Queue the periodic jobs and recover lost turns, for workers that run with --no-scheduler."

    def handle(self, *args: Any, **options: Any) -> None:
        require_redis()
        Supervisor(Scheduler()).run(announce=lambda: notify("Scheduler ready"))
