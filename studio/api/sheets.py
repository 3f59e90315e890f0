"""The contacts' routes that take and give a spreadsheet."""

from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from studio.access.waiting import place_to_wait
from studio.api.base import Operation
from studio.api.reference import ErrorSerializer
from studio.errors import Refusal
from studio.serializers import strict
from studio.serializers.base import Serializer, Text
from workspaces.sheets.exporting import contacts_csv
from workspaces.sheets.models import ImportStatus
from workspaces.sheets.services import contact_import_create, contact_import_delete, contact_import_wait, rejections_of
from workspaces.validation import refusal

# Under the time for which deploy/nginx.conf waits.
WAIT_SECONDS = 300

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class ImportQuerySerializer(Serializer):
    dry_run = strict.BooleanField(default=False, help_text="Give the same answer, and change nothing.")


class RejectedRowSerializer(Serializer):
    row = serializers.IntegerField(help_text="As a spreadsheet numbers it, so the header counts.")
    reason = Text(help_text="In Spanish, as Studio shows it.")


class ContactImportSerializer(Serializer):
    created = serializers.IntegerField()
    updated = serializers.IntegerField(help_text="Existing contacts that changed.")
    rejected = RejectedRowSerializer(many=True)


class SheetsMixin:
    @action(["post"], detail=False, url_path="import")
    @Operation(
        "importContacts",
        "Import contacts from a CSV or XLSX file",
        {200: ContactImportSerializer, 409: ErrorSerializer, 504: ErrorSerializer},
        query=ImportQuerySerializer,
        takes_file=("text/csv", _XLSX),
    )
    def import_file(self: Any, request: Request) -> Response:
        """The body is the file. Columns are matched by their headers, and the others are ignored. An empty cell
        erases nothing, and no property action fires."""
        if request.content_type.startswith(("multipart/", "application/json")):
            raise Refusal(415, "unsupported_media_type", "Send the file itself as the body, not a form or JSON.")
        with place_to_wait(self.workspace.pk):
            job = contact_import_create(
                workspace=self.workspace,
                content=request.read(),
                name="",
                actor=self.actor,
                unattended=True,
                dry_run=self.query["dry_run"],
            )
            job = contact_import_wait(job, WAIT_SECONDS)
        if job.is_active:
            message = "The import is still running, and Studio shows its progress. Sending the file again adds nobody."
            raise Refusal(504, "still_running", message)
        rejected = [{"row": row, "reason": reason} for row, _cells, reason in rejections_of(job)]
        contact_import_delete(job=job, actor=self.actor)
        if job.status == ImportStatus.DONE:
            return Response({"created": job.created, "updated": job.updated, "rejected": rejected})
        if job.status == ImportStatus.FAILED and not job.done:
            raise refusal("file", job.error_code, job.error)
        raise Refusal(409, "interrupted", f"The import ended after {job.done} rows. Send the file again for the rest.")

    @action(["get"], detail=False, url_path="export")
    @Operation("exportContacts", "Export every contact as CSV", {}, gives_file="text/csv")
    def export_file(self, request: Request) -> Any:
        """Text that a spreadsheet would run or reformat starts with an apostrophe, which an import takes off."""
        disposition = content_disposition_header(True, "contacts.csv")
        return HttpResponse(contacts_csv(), "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
