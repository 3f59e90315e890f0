"""Having a worker fetch something while the caller waits, since the web process calls nobody's server.

The request and the answer pass through the cache, encrypted: either may hold a key, and neither is worth a table.
"""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from celery import Task
from django.core.cache import cache
from django.core.exceptions import ValidationError

from workspaces.background import wakeups
from workspaces.background.queueing import enqueue
from workspaces.encryption import Secret
from workspaces.models import Workspace

_QUEUE_SECONDS = 10
_ANSWER_SECONDS = 60


def errand_run(task: Task, workspace: Workspace, request: Any, seconds: float) -> dict[str, Any] | None:
    """What the task's work returned, or the `code` and `message` of its refusal. None if no worker answered."""
    errand_id = uuid.uuid4()
    cache.set(_key(errand_id, "request"), Secret.seal(request).ciphertext, _QUEUE_SECONDS)
    enqueue(task, workspace.pk, errand_id)
    load = partial(cache.get, _key(errand_id, "answer"))
    sealed = wakeups.wait(errand_id, load=load, is_done=bool, seconds=seconds + _QUEUE_SECONDS)
    cache.delete(_key(errand_id, "answer"))
    return Secret(sealed).reveal() if sealed else None


def errand_answer(errand_id: uuid.UUID, work: Callable[[Any], dict[str, Any]]) -> None:
    """The body of an errand's task."""
    if not (sealed := cache.get(_key(errand_id, "request"))) or not cache.delete(_key(errand_id, "request")):
        return
    try:
        answer = work(Secret(sealed).reveal())
    except ValidationError as error:
        answer = {"code": error.code, "message": error.messages[0]}
    cache.set(_key(errand_id, "answer"), Secret.seal(answer).ciphertext, _ANSWER_SECONDS)
    wakeups.announce(errand_id)


def _key(errand_id: uuid.UUID, part: str) -> str:
    return f"errand:{errand_id}:{part}"
