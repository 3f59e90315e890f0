"""Telling the recovery sweep that this process is still working on its turns."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import transaction
from django.utils import timezone

from agents.conversations.models import Turn, TurnStatus
from agents.conversations.turn_state import lease
from workspaces.background.database import release_connection
from workspaces.scoping import across_workspaces

logger = logging.getLogger(__name__)

_lock = threading.Lock()
_turn_of_claim: dict[UUID, UUID] = {}
_renewing = threading.Event()


@contextmanager
def leased(turn_id: UUID, claim_id: UUID) -> Iterator[None]:
    with _lock:
        _turn_of_claim[claim_id] = turn_id
        if not _renewing.is_set():
            threading.Thread(target=_renew_forever, name="turn-leases", daemon=True).start()
            _renewing.set()
    try:
        yield
    finally:
        with _lock:
            del _turn_of_claim[claim_id]


def renew_leases() -> None:
    with _lock:
        held = dict(_turn_of_claim)
    if not held:
        return
    try:
        with across_workspaces(), transaction.atomic():
            ours = Turn.objects.filter(pk__in=held.values(), claim_id__in=held, status=TurnStatus.RUNNING)
            # A locked turn waits for the next round, and does not hold up the others.
            unlocked = ours.select_for_update(skip_locked=True, no_key=True).values("pk")
            Turn.objects.filter(pk__in=unlocked).update(recover_at=timezone.now() + lease())
    finally:
        release_connection()


def _renew_forever() -> None:
    while True:
        time.sleep(lease().total_seconds() / 6)
        try:
            renew_leases()
        except DatabaseError:
            logger.warning("Could not reach the database to renew the leases of running turns.")
        except Exception:
            logger.exception("Could not renew the leases of running turns.")
