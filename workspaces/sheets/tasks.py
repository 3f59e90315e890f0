from contextlib import suppress
from uuid import UUID

from celery import shared_task
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces, locked
from workspaces.sheets import importing
from workspaces.sheets.limits import KEPT_FOR, LEASE, MAX_ATTEMPTS
from workspaces.sheets.models import ACTIVE, ContactImport, ImportStatus, Upload
from workspaces.validation import refusal


@workspace_task(name="sheets.advance", queue="background")
def advance(import_id: UUID) -> None:
    active, now = ContactImport.objects.filter(pk=import_id, status__in=ACTIVE), timezone.now()
    if not active.filter(due_at__lte=now).update(due_at=now + LEASE, attempts=F("attempts") + 1):
        return
    # It can be discarded or stopped at any moment.
    with suppress(ContactImport.DoesNotExist, Upload.DoesNotExist):
        job = active.select_related("workspace").get()
        try:
            _work_on(job)
        except ValidationError as error:
            with transaction.atomic():
                if (job := locked(job)).is_active:
                    importing.end(job, ImportStatus.FAILED, error)
        if active.update(due_at=timezone.now()):
            enqueue(advance, job.workspace_id, job.pk)


@shared_task(name="sheets.sweep", queue="background")
def sweep() -> None:
    """Wake the imports whose worker died or whose message was lost, and delete the old ones."""
    now = timezone.now()
    with across_workspaces():
        due = ContactImport.objects.filter(status__in=ACTIVE, due_at__lte=now)
        for workspace_id, import_id in due.values_list("workspace_id", "pk"):
            enqueue(advance, workspace_id, import_id)
        ContactImport.objects.filter(due_at__lt=now - KEPT_FOR).exclude(status__in=ACTIVE).delete()


def _work_on(job: ContactImport) -> None:
    if job.attempts > MAX_ATTEMPTS:
        message = _("La importación se interrumpió varias veces. Vuelve a subir el archivo: no se duplicará nadie.")
        raise refusal("file", "interrupted", message)
    if job.status == ImportStatus.READING:
        importing.read_upload(job)
    else:
        importing.import_some(job)
