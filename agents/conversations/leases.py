"""Telling the recovery sweep that this process is still working on its turns."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import Error as DatabaseError
from django.utils import timezone

from agents.conversations.models import Turn, TurnStatus
from agents.conversations.turn_state import lease
from workspaces.background.database import release_connection
from workspaces.scoping import across_workspaces

logger = logging.getLogger(__name__)

_lock = threading.Lock()
_held: set[UUID] = set()
_renewing = threading.Event()


@contextmanager
def leased(turn_id: UUID) -> Iterator[None]:
    with _lock:
        _held.add(turn_id)
        if not _renewing.is_set():
            _renewing.set()
            threading.Thread(target=_renew_forever, name="turn-leases", daemon=True).start()
    try:
        yield
    finally:
        with _lock:
            _held.discard(turn_id)


def renew_leases() -> None:
    with _lock:
        turn_ids = list(_held)
    if not turn_ids:
        return
    try:
        with across_workspaces():
            Turn.objects.filter(pk__in=turn_ids, status=TurnStatus.RUNNING).update(recover_at=timezone.now() + lease())
    except DatabaseError:
        logger.warning("Could not renew the leases of %s running turns.", len(turn_ids))
    finally:
        release_connection()


def _renew_forever() -> None:
    while True:
        time.sleep(lease().total_seconds() / 6)
        renew_leases()
