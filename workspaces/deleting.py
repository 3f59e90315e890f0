"""Deleting a row while others go on writing to it, and however much hangs from it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, OperationalError, connection, models, transaction
from django.db.models import QuerySet
from psycopg.errors import LockNotAvailable

from workspaces.scoping import Row, in_workspace

BATCH_ROWS = 200
_PATIENCE_SECONDS = 20
_PAUSE_SECONDS = 0.02


@contextmanager
def deleting(row: Row) -> Iterator[Row]:
    """A transaction in which to delete a fresh copy of the row. Nobody can change or add to what goes with it.

    What goes with it is found from the foreign keys. Where that is many rows, most go first, a batch at a time.
    """
    this = type(row)._base_manager.filter(pk=row.pk)
    with in_workspace(row.workspace_id):  # type: ignore[attr-defined]
        for field, dependents in _dependents(this):
            if field.remote_field.on_delete is models.CASCADE:
                thin_out(dependents, _delete)
            elif field.remote_field.on_delete is models.SET_NULL:
                thin_out(dependents, lambda batch, name=field.name: batch.update(**{name: None}))  # type: ignore[misc]
        with transaction.atomic():
            lock_for_deletion(row)
            yield this.get()


def lock_for_deletion(row: models.Model) -> None:
    """The locks of `deleting`, for a transaction that is already open."""
    _patiently(lambda: _lock_with_dependents(type(row)._base_manager.filter(pk=row.pk), nowait=False))


def thin_out(rows: QuerySet[Any], remove: Callable[[QuerySet[Any]], object]) -> None:
    """Have `remove` take batches out of `rows`, each in a short transaction, until less than a batch is left."""

    def remove_batch() -> bool:
        ids = list(rows.order_by().select_for_update(skip_locked=True).values_list("pk", flat=True)[:BATCH_ROWS])
        if is_full := len(ids) == BATCH_ROWS:
            remove(rows.model._base_manager.filter(pk__in=ids))
        return is_full

    while _patiently(remove_batch):
        pass


def kept_from_deletion(rows: QuerySet[Row]) -> list[Row]:
    """The rows, which can be referred to until the transaction ends. Unlike `locked`, this waits for no update."""
    found = list(rows)
    if not found or connection.vendor != "postgresql":
        return found
    # The ORM has no FOR KEY SHARE.
    table = connection.ops.quote_name(rows.model._meta.db_table)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT id FROM {table} WHERE id = ANY(%s) FOR KEY SHARE", [[row.pk for row in found]])
        kept = {pk for (pk,) in cursor.fetchall()}
    return [row for row in found if row.pk in kept]


def insert_unless_orphaned(row: models.Model) -> None:
    """Raises ObjectDoesNotExist if a row that it refers to has just been deleted."""
    try:
        row.save(force_insert=True)
    except IntegrityError:
        if not connection.in_atomic_block:
            for field in row._meta.fields:
                if isinstance(field, models.ForeignKey) and (parent_id := getattr(row, field.attname)):
                    field.remote_field.model._base_manager.get(pk=parent_id)
        raise


def _delete(rows: QuerySet[Any]) -> None:
    _lock_with_dependents(rows, nowait=True)
    rows.delete()


def _lock_with_dependents(rows: QuerySet[Any], *, nowait: bool) -> bool:
    """Parents first, since a locked row can gain no children.

    Writers take these locks in other orders, so waiting for one while holding another could deadlock.
    """
    if not list(rows.order_by().select_for_update(nowait=nowait).values_list("pk")):
        return False
    for field, dependents in _dependents(rows):
        if field.remote_field.on_delete is models.CASCADE:
            _lock_with_dependents(dependents, nowait=True)
        else:
            list(dependents.select_for_update(nowait=True).values_list("pk"))
    return True


def _dependents(rows: QuerySet[Any]) -> Iterator[tuple[Any, QuerySet[Any]]]:
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is not models.DO_NOTHING:
            field = relation.field
            yield field, field.model._base_manager.filter(**{f"{field.name}__in": rows})


def _patiently(step: Callable[[], bool]) -> bool:
    """Run it in a transaction. If it meets a locked row, let go of its locks and start again."""
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            with transaction.atomic():
                return step()
        except OperationalError as error:
            if not isinstance(error.__cause__, LockNotAvailable) or time.monotonic() > give_up_at:
                raise
        time.sleep(_PAUSE_SECONDS)
