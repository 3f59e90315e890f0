"""A worker's part: reading the file into batches, and importing them.

Each step is one short transaction that also records it. So any worker can go on where another died, and two that run
at once repeat nothing.
"""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import count, islice

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from workspaces.actors import SYSTEM
from workspaces.background.wakeups import announce
from workspaces.contacts.bulk import contacts_write
from workspaces.contacts.fields import contact_fields
from workspaces.contacts.models import BUILT_IN_FIELDS
from workspaces.contacts.services import lock_types
from workspaces.scoping import locked
from workspaces.sheets.cells import is_month_first
from workspaces.sheets.columns import ID_TARGET, KEY_TARGETS, Fields, header_key, match_columns
from workspaces.sheets.limits import BATCH_ROWS, LEASE
from workspaces.sheets.models import ContactImport, ImportStatus, RowBatch, Upload
from workspaces.sheets.planning import Line, plan_lines, read_lines, with_pauses
from workspaces.sheets.reading import read_table
from workspaces.validation import refusal

# A worker that is told to stop waits for its tasks.
SECONDS_PER_TASK = 10
_RACES = 3


def read_upload(job: ContactImport) -> None:
    fields = contact_fields()
    table = read_table(bytes(Upload.objects.get(contact_import=job).content), fields)
    targets = match_columns(table.headers, fields)
    if job.is_unattended:
        _refuse_unclear(table.headers, targets)
    total, month_first = 0, set[int]()
    for number in count(1):
        rows = list(with_pauses(islice(table.rows, BATCH_ROWS)))
        month_first.update(index for _row, cells in rows for index, cell in enumerate(cells) if is_month_first(cell))
        total += len(rows)
        with transaction.atomic():
            if (job := locked(job)).status != ImportStatus.READING:
                return
            if not rows:
                job.headers, job.sheet_name, job.targets = table.headers, table.sheet_name, targets
                job.total, job.month_first = total, sorted(month_first)
                job.status = ImportStatus.RUNNING if job.is_unattended else ImportStatus.READY
                Upload.objects.filter(contact_import=job).only("pk").delete()
                _save_progress(job)
                return
            if job.batches.filter(number=number).exists():
                ContactImport.objects.filter(pk=job.pk).update(due_at=timezone.now() + LEASE)
            else:
                RowBatch.objects.create(workspace_id=job.workspace_id, contact_import=job, number=number, rows=rows)
                _save_progress(job)


def import_some(job: ContactImport) -> None:
    """Import batches until none is left or this task's time is up."""
    people: dict[str, int] = {}
    number = 0
    for found in job.batches.filter(is_done=True).values_list("people", flat=True).iterator(10):
        people |= found
        number += 1
    fields, stop_at = contact_fields(), time.monotonic() + SECONDS_PER_TASK
    if not set(job.targets) <= {*fields, ID_TARGET, ""}:
        raise _property_changed()
    while batch := job.batches.filter(number=(number := number + 1), is_done=False).first():
        if not _import_despite_races(job, batch, fields, people) or time.monotonic() > stop_at:
            return


def end(job: ContactImport, status: ImportStatus, error: ValidationError | None = None) -> None:
    """Call it with the row locked. Of the file, only the rejected rows stay."""
    job.status, job.due_at = status, timezone.now()
    if error:
        first = next(iter(error.update_error_dict({}).values()))[0]
        job.error_code, job.error = first.code or "invalid", first.messages[0]
    job.save()
    Upload.objects.filter(contact_import=job).only("pk").delete()
    job.batches.filter(is_done=False).only("pk").delete()
    job.batches.update(people={})
    transaction.on_commit(lambda: announce(job.pk))


def _import_despite_races(job: ContactImport, batch: RowBatch, fields: Fields, people: dict[str, int]) -> bool:
    for _race in range(_RACES - 1):
        try:
            return _import_batch(job, batch, read_lines(job, batch.rows, fields), fields, people)
        except IntegrityError:
            # A customer wrote for the first time between the matching and the write.
            continue
    return _import_batch(job, batch, read_lines(job, batch.rows, fields), fields, people)


@transaction.atomic
def _import_batch(
    job: ContactImport, batch: RowBatch, lines: list[Line], fields: Fields, people: dict[str, int]
) -> bool:
    """Whether it was still this worker's to do."""
    # All the workspace's, so that two imports of one file take turns.
    running = ContactImport.objects.filter(status=ImportStatus.RUNNING).order_by("pk").select_for_update(no_key=True)
    current = {each.pk: each for each in running}.get(job.pk)
    if not current or not RowBatch.objects.filter(pk=batch.pk, is_done=False).exists():
        return False
    types = {name: fields[name].type for name in job.targets if name in fields and name not in BUILT_IN_FIELDS}
    if lock_types(types) != types:
        raise _property_changed()
    plan = plan_lines(job, lines, people, lock=not job.is_dry_run)
    if not job.is_dry_run:
        contacts_write(writes=plan.writes, actor=SYSTEM, fire_actions=job.fires_actions)
    rejections = [(line.number, line.cells, line.reason) for line in lines if line.reason]
    RowBatch.objects.filter(pk=batch.pk).update(is_done=True, rows=[], rejections=rejections, people=plan.people)
    for outcome, rows in Counter(line.outcome for line in lines).items():
        setattr(current, outcome, getattr(current, outcome) + rows)
    if current.done == current.total:
        end(current, ImportStatus.DONE)
    else:
        _save_progress(current)
    people |= plan.people
    return True


def _save_progress(job: ContactImport) -> None:
    job.due_at, job.attempts = timezone.now() + LEASE, 0
    job.save()


def _refuse_unclear(headers: Sequence[str], targets: Sequence[str]) -> None:
    if not KEY_TARGETS & set(targets):
        message = _("Ninguna columna se llama WhatsApp, Teléfono, Correo o Instagram. Agrega o corrige el encabezado.")
        raise refusal("file", "no_key_column", message)
    taken = {header_key(header) for header, target in zip(headers, targets, strict=True) if target}
    for header, target in zip(headers, targets, strict=True):
        if not target and header_key(header) in taken:
            message = _("Hay dos columnas llamadas «%(name)s». Deja solo una.") % {"name": header}
            raise refusal("file", "duplicate_column", message)


def _property_changed() -> ValidationError:
    message = _("Alguien eliminó o cambió una de las propiedades mientras se importaba. Vuelve a subir el archivo.")
    return refusal("file", "property_changed", message)
