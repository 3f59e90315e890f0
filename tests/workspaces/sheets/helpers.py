from io import BytesIO

import openpyxl

from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact
from workspaces.sheets.services import contact_import_create, rejections_of
from workspaces.sheets.tasks import advance


def upload(workspace, content, **options):
    content = content.encode() if isinstance(content, str) else content
    return contact_import_create(workspace=workspace, content=content, name="clientes.csv", actor=SYSTEM, **options)


def step(job):
    """One task, in this thread."""
    advance(str(job.workspace_id), str(job.pk))
    job.refresh_from_db()
    return job


def finish(job):
    for _ in range(50):
        if not step(job).is_active:
            return job
    raise AssertionError("The import does not end")


def imported(workspace, content, **options):
    return finish(upload(workspace, content, unattended=True, **options))


def counts(job):
    return job.created, job.updated, job.unchanged, job.rejected


def reasons(job):
    return {row: reason for row, _cells, reason in rejections_of(job)}


def stored():
    return sorted(
        (contact.values_by_codename() for contact in Contact.objects.all()),
        key=lambda each: sorted(map(str, each.items())),
    )


def xlsx(*sheets, edit=lambda workbook: None):
    workbook, content = openpyxl.Workbook(), BytesIO()
    for index, rows in enumerate(sheets):
        sheet = workbook.create_sheet(f"Hoja {index + 1}") if index else workbook.active
        for row in rows:
            sheet.append(row)
    edit(workbook)
    workbook.save(content)
    return content.getvalue()
