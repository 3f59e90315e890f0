"""Each task leaves its marks as files in the data folder."""

import os
from concurrent.futures import ThreadPoolExecutor

from celery import shared_task
from django.conf import settings

from tests.support.processes import wait_until
from workspaces.models import User


def _mark(name):
    with (settings.DATA_DIR / name).open("a") as file:
        file.write(f"{os.getpid()} {settings.WORKER_CONCURRENCY}\n")


@shared_task(name="probe.tick", queue="background")
def tick():
    _mark("tick")


@shared_task(name="probe.query", queue="chat")
def query():
    User.objects.count()
    _mark("query")


@shared_task(name="probe.hold", queue="chat")
def hold():
    _mark("holding")
    wait_until((settings.DATA_DIR / "release").exists, timeout=120)
    # As a turn does for its tool calls.
    with ThreadPoolExecutor() as pool:
        pool.submit(_mark, "held").result()
