"""Uploading a contacts file, and starting, stopping and discarding its import."""

from collections.abc import Iterator, Sequence

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils import timezone
from django.utils.translation import gettext as _

from workspaces.actors import Actor
from workspaces.background import wakeups
from workspaces.background.queueing import enqueue
from workspaces.contacts.fields import contact_fields
from workspaces.contacts.models import PropertyType
from workspaces.contacts.services import property_definition_create
from workspaces.models import Workspace
from workspaces.scoping import locked, writing_in
from workspaces.sheets import importing
from workspaces.sheets.cells import Cell
from workspaces.sheets.columns import ID_TARGET, KEY_TARGETS, NEW, Fields, column_title, with_new_fields
from workspaces.sheets.limits import MAX_ACTIVE_IMPORTS, MAX_FILE_BYTES, MAX_WAITING_IMPORTS, too_large
from workspaces.sheets.models import ACTIVE, ContactImport, ImportStatus, Upload
from workspaces.sheets.tasks import advance
from workspaces.text import storable
from workspaces.validation import Problems, refusal


def contact_import_create(
    *, workspace: Workspace, content: bytes, name: str, actor: Actor, unattended: bool = False, dry_run: bool = False
) -> ContactImport:
    """A worker reads the file. The import then waits for `contact_import_start`, unless it is `unattended`."""
    if len(content) > MAX_FILE_BYTES:
        raise too_large()
    if not content:
        raise refusal("file", "empty", _("El archivo está vacío."))
    with writing_in(workspace.pk):
        _refuse_if_busy(workspace)
        waiting = ContactImport.objects.filter(status=ImportStatus.READY).order_by("-created_at")
        waiting.filter(pk__in=list(waiting.values_list("pk", flat=True)[MAX_WAITING_IMPORTS - 1 :])).delete()
        job = ContactImport.objects.create(
            workspace=workspace, name=storable(name)[:200], is_unattended=unattended, is_dry_run=dry_run
        )
        Upload.objects.create(workspace=workspace, contact_import=job, content=content)
        enqueue(advance, workspace.pk, job.pk)
    return job


def contact_import_start(
    *, job: ContactImport, targets: Sequence[str], fire_actions: bool, actor: Actor
) -> ContactImport:
    """`targets` has an entry for each column: a field's name, "" to skip it, or `+` and a type for a new property."""
    with writing_in(job.workspace_id):
        _refuse_if_busy(job.workspace)
        if (job := locked(job)).status != ImportStatus.READY:
            raise refusal(NON_FIELD_ERRORS, "already_started", _("Esta importación ya había empezado."))
        fields = contact_fields()
        check_targets(job, targets, fields)
        job.targets, new = with_new_fields(targets, job.headers, fields)
        for codename, field in new.items():
            values = {"codename": codename, "label": field.label, "type": field.type}
            property_definition_create(workspace=job.workspace, values=values, actor=actor)
        job.status, job.fires_actions, job.due_at = ImportStatus.RUNNING, fire_actions, timezone.now()
        job.save()
        enqueue(advance, job.workspace_id, job.pk)
    return job


def contact_import_stop(*, job: ContactImport, actor: Actor) -> ContactImport:
    """The rows imported so far stay."""
    with writing_in(job.workspace_id):
        if (job := locked(job)).status == ImportStatus.RUNNING:
            importing.end(job, ImportStatus.STOPPED)
    return job


def contact_import_delete(*, job: ContactImport, actor: Actor) -> None:
    """What is left of the file goes. The contacts stay."""
    with writing_in(job.workspace_id):
        if locked(job).status == ImportStatus.RUNNING:
            raise refusal(NON_FIELD_ERRORS, "running", _("La importación está en curso. Detenla primero."))
        ContactImport.objects.filter(pk=job.pk).delete()


def contact_import_wait(job: ContactImport, seconds: float) -> ContactImport:
    return wakeups.wait(
        job.pk,
        load=lambda: ContactImport.objects.get(pk=job.pk),
        is_done=lambda row: not row.is_active,
        seconds=seconds,
    )


def rejections_of(job: ContactImport) -> Iterator[tuple[int, list[Cell], str]]:
    """The number, cells and reason of each rejected row."""
    for rejections in job.batches.order_by("number").values_list("rejections", flat=True).iterator(20):
        yield from rejections


def check_targets(job: ContactImport, targets: Sequence[str], fields: Fields) -> None:
    problems, first_with = Problems(), dict[str, int]()
    new = {NEW + kind for kind in PropertyType.values}
    for index, (_header, target) in enumerate(zip(job.headers, targets, strict=True)):
        if not target or target in new:
            continue
        if target not in fields and target != ID_TARGET:
            problems.add(f"targets.{index}", "unknown", _("Esa propiedad ya no existe. Elige otra."))
        elif (first := first_with.setdefault(target, index)) != index:
            message = _("La columna «%(name)s» ya va a este dato.") % {"name": column_title(job.headers, first)}
            problems.add(f"targets.{index}", "duplicate", message)
    if not KEY_TARGETS & set(targets):
        message = _("Elige qué columna tiene el WhatsApp, el teléfono, el correo o el Instagram de cada contacto.")
        problems.add(NON_FIELD_ERRORS, "no_key_column", message)
    problems.raise_if_any()


def _refuse_if_busy(workspace: Workspace) -> None:
    locked(workspace)
    if ContactImport.objects.filter(status__in=ACTIVE).count() >= MAX_ACTIVE_IMPORTS:
        message = _("Ya hay %(limit)s importaciones en curso. Espera a que termine una.")
        raise refusal(NON_FIELD_ERRORS, "too_many", message % {"limit": MAX_ACTIVE_IMPORTS})
