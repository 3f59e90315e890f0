"""The `worker` command, which also notes how long each turn's task takes: `timed_worker FILE`."""

import sys
import threading
import time
from pathlib import Path
from typing import Any

from celery import Task, signals
from django.core.management import execute_from_command_line

from studio.celery import app


def main(path: str) -> None:
    current = threading.local()

    def start(**kwargs: Any) -> None:
        current.started = time.perf_counter()

    def stop(task: Task, args: list[str], **kwargs: Any) -> None:
        if task.name == "conversations.run_turn":
            times.write(f"{args[1]} {time.perf_counter() - current.started}\n")

    app.set_default()
    signals.task_prerun.connect(start)
    signals.task_postrun.connect(stop)
    with Path(path).open("a", buffering=1) as times:
        execute_from_command_line(["puente", "worker"])


if __name__ == "__main__":
    main(*sys.argv[1:])
