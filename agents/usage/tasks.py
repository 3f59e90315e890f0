import time

from celery import shared_task

from agents.usage.activity import fold_batch

_SECONDS_PER_RUN = 45


@shared_task(name="usage.fold_activity", queue="background")
def fold_activity() -> None:
    stop_at = time.monotonic() + _SECONDS_PER_RUN
    while fold_batch() and time.monotonic() < stop_at:
        pass
