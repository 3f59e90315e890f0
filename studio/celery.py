"""The Celery app. The database, not the queue, is the record of what remains to be done."""

from typing import Any

from celery import Celery, Task, signals
from django.apps import apps
from django.conf import settings
from django.db import connections
from kombu import Queue

QUEUES = ("chat", "background")


def _configuration() -> dict[str, Any]:
    return {
        "broker_url": settings.REDIS_URL or "memory://localhost/",
        "broker_transport": None if settings.REDIS_URL else "studio.runtime.internals:Transport",
        # A worker waits for Redis for ever, but whoever publishes is keeping a person waiting.
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "broker_channel_error_retry": True,
        "broker_transport_options": {"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0},
        "task_publish_retry_policy": {"max_retries": 1, "interval_start": 0, "interval_step": 0},
        "task_queues": [Queue(name, routing_key=name) for name in QUEUES],
        "task_default_queue": "background",
        "task_create_missing_queues": False,
        "task_serializer": "json",
        "accept_content": ["json"],
        "task_ignore_result": True,
        "result_expires": None,
        # Otherwise each request's thread builds a backend of its own, only to ignore results.
        "result_backend_thread_safe": True,
        # Acknowledging late would run a task again after a crash, and send its POST twice.
        "task_acks_late": False,
        "worker_pool": "threads",
        "worker_enable_remote_control": False,
        "worker_enable_prefetch_count_reduction": False,
        "imports": [
            "agents.channels.inbound",
            "agents.conversations.unattended",
            "studio.operations.alerts.watching",
            "studio.operations.retention",
            "tools.importers.fetching",
            "tools.mcp.checking",
        ],
        "beat_schedule": settings.CELERY_BEAT_SCHEDULE,
    }


# Celery's Django fixup would put the current folder first on sys.path, where any `tools` or `agents` would shadow ours.
app = Celery("puente", fixups=[], task_cls="celery.contrib.django.task:DjangoTask")
app.add_defaults(_configuration)
app.autodiscover_tasks(lambda: [config.name for config in apps.get_app_configs()])
app.set_default()


@signals.task_postrun.connect
def _return_connections_to_the_pool(task: Task, **kwargs: Any) -> None:
    if not task.request.is_eager:
        connections.close_all()
