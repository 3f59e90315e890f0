"""The id that ties a request to its turn, its calls and their log lines. Rows carry it from process to process."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import models

MAX_REQUEST_ID_CHARS = 64

_request_id = ContextVar("request_id", default="")


def current_request_id() -> str:
    return _request_id.get()


def current_or_new_request_id() -> str:
    return _request_id.get() or uuid.uuid4().hex


def request_id_column() -> "models.CharField[str, str]":
    """Filled with the id that is current when the row is made."""
    return models.CharField(
        "X-Request-Id",
        max_length=MAX_REQUEST_ID_CHARS,
        default=current_or_new_request_id,
        db_default="",
        editable=False,
    )


@contextmanager
def traced(request_id: str) -> Iterator[None]:
    token = _request_id.set(request_id)
    try:
        yield
    finally:
        _request_id.reset(token)
