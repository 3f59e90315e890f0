"""`/healthz`, which says whether a customer's message would be answered now, and the quick probes behind it."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from django.db import connection, connections
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from studio.runtime.presence import live_workers

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 2.0

Question = Callable[[], Any]

_lock = threading.Lock()
_asking: dict[Question, Future[Any]] = {}


@never_cache
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    database, workers = ask(query_database, count_chat_workers)
    checks = {"database": database is not None, "broker": workers is not None, "worker": bool(workers)}
    is_well = all(checks.values())
    return JsonResponse({"status": "ok" if is_well else "failing", **checks}, status=200 if is_well else 503)


def query_database() -> bool:
    with connection.cursor() as cursor:
        # A table, since SQLite answers a bare `SELECT 1` without reading its file.
        cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    return True


def count_chat_workers() -> int:
    return live_workers("chat")


def ask(*questions: Question) -> list[Any]:
    """All at once. A question that fails, or takes too long, is answered with None."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    return [_answer(future, deadline) for future in [_start(question) for question in questions]]


def _start(question: Question) -> Future[Any]:
    # Callers share an unanswered question, so a dependency that hangs holds one thread however often it is probed.
    with _lock:
        if question not in _asking or _asking[question].done():
            _asking[question] = Future()
            threading.Thread(target=_run, args=[question, _asking[question]], name="probe", daemon=True).start()
        return _asking[question]


def _run(question: Question, future: Future[Any]) -> None:
    answer = None
    try:
        answer = question()
    except Exception as error:
        logger.warning("The probe %s failed with %s.", question.__name__, type(error).__name__)
    finally:
        try:
            connections.close_all()
        finally:
            future.set_result(answer)


def _answer(future: Future[Any], deadline: float) -> Any:
    try:
        return future.result(max(0, deadline - time.monotonic()))
    except TimeoutError:
        return None
