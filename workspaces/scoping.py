"""Tenancy that fails closed: a query on a workspace's data raises unless one of these blocks is open."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar
from uuid import UUID

from django.db import models, transaction
from django_scopes import get_scope, scope, scopes_disabled

Row = TypeVar("Row", bound=models.Model)


def in_workspace(workspace_id: UUID) -> AbstractContextManager[None]:
    if workspace_id is None:
        # django-scopes reads None as "every workspace".
        raise ValueError("A workspace id is required.")
    return scope(workspace=workspace_id)


def across_workspaces() -> AbstractContextManager[None]:
    return scopes_disabled()


def open_workspace_id() -> UUID | None:
    """The workspace of the innermost `in_workspace` block, if there is one."""
    return get_scope().get("workspace")


@contextmanager
def writing_in(workspace_id: UUID) -> Iterator[None]:
    with in_workspace(workspace_id), transaction.atomic():
        yield


def locked(row: Row) -> Row:
    """A fresh copy of the row, locked until the transaction ends. Rows that refer to it can still be inserted."""
    return type(row)._default_manager.select_for_update(no_key=True).get(pk=row.pk)
