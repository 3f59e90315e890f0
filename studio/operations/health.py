"""`/healthz`: whether a customer's message would be answered now."""

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from studio.operations.probing import ask
from studio.runtime.presence import live_workers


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
