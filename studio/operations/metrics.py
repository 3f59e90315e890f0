"""`/metrics`, for Prometheus. Any web process reports the whole installation."""

from collections.abc import Iterator, Mapping

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector

from agents.conversations.models import Turn, TurnStatus
from agents.conversations.turn_state import first_in_line
from studio.celery import QUEUES
from studio.operations.health import ask
from studio.operations.series import SERIES
from studio.operations.totals import totals
from studio.runtime import internals
from studio.runtime.presence import live_workers
from workspaces.background.shared_redis import redis_client
from workspaces.scoping import across_workspaces


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return HttpResponseNotFound()
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_Installation()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        """What a silent dependency would have told is left out, not reported as zero."""
        from_database, from_broker = ask(read_database, read_broker)
        answered = {"database": from_database is not None, "broker": from_broker is not None}
        yield _gauge("puente_up", "Whether it answered this scrape.", "dependency", answered)
        yield from from_database or ()
        yield from from_broker or ()


def read_database() -> list[Metric]:
    """Only open turns, which have indexes of their own, so the size of the log does not matter."""
    with across_workspaces():
        open_turns = Turn.objects.filter(finished_at=None)
        counts = dict(open_turns.values_list("status").annotate(Count("pk")))
        oldest = first_in_line(open_turns).aggregate(oldest=Min("created_at"))["oldest"]
    by_status = {status.value: counts.get(status, 0) for status in (TurnStatus.QUEUED, TurnStatus.RUNNING)}
    return [
        _gauge("puente_open_turns", "Turns that have not ended.", "status", by_status),
        GaugeMetricFamily(
            "puente_oldest_waiting_turn_seconds",
            "Age of the oldest turn that needs only a worker in order to start.",
            max(0, (timezone.now() - oldest).total_seconds()) if oldest else 0,
        ),
    ]


def read_broker() -> list[Metric]:
    counted = totals.read()
    return [
        _gauge("puente_workers", "Live workers.", "queue", {queue: live_workers(queue) for queue in QUEUES}),
        _gauge(
            "puente_queue_depth", "Tasks that no worker has taken.", "queue", {name: _depth(name) for name in QUEUES}
        ),
        *(series.family(counted) for series in SERIES),
    ]


def _depth(queue: str) -> int:
    return redis_client().llen(queue) if settings.REDIS_URL else internals.tasks_in_memory(queue)


def _gauge(name: str, description: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
