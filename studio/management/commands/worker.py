from argparse import ArgumentTypeError
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from studio.celery import QUEUES
from studio.management.options import require_redis, whole_number
from studio.runtime.scheduler import Scheduler
from studio.runtime.supervisor import Supervisor, notify
from studio.runtime.worker import Worker


def _queue_names(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if not names or not set(names) <= set(QUEUES):
        raise ArgumentTypeError(f"the queues are {' and '.join(QUEUES)}")
    return names


class Command(BaseCommand):
    help = "Run a Celery worker, and with it the scheduler of periodic jobs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--concurrency",
            type=whole_number(1, settings.MAX_WORKER_CONCURRENCY),
            default=settings.WORKER_CONCURRENCY,
            help="tasks at once, each on a thread made when needed (default: %(default)s)",
        )
        parser.add_argument("--queues", type=_queue_names, default=",".join(QUEUES), help="default: %(default)s")
        parser.add_argument("--no-scheduler", action="store_true", help="leave periodic jobs to another process")

    def handle(self, *args: Any, concurrency: int, queues: list[str], no_scheduler: bool, **options: Any) -> None:
        require_redis()
        settings.WORKER_CONCURRENCY = concurrency
        worker = Worker(queues)

        def announce() -> None:
            notify(f"Worker ready: up to {concurrency} tasks at once from {', '.join(queues)}")

        supervisor = Supervisor(worker) if no_scheduler else Supervisor(Scheduler(), worker)
        supervisor.run(announce=announce, ready=worker.ready.is_set)
