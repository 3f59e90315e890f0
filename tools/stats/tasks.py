import time

from celery import shared_task

from tools.stats.rollup import roll_up_batch

_SECONDS_PER_RUN = 45


@shared_task(name="stats.roll_up", queue="background")
def roll_up() -> None:
    stop_at = time.monotonic() + _SECONDS_PER_RUN
    while roll_up_batch() and time.monotonic() < stop_at:
        pass
