"""A customer's voice note or photo, for the members of its workspace."""

import re
from uuid import UUID

from csp.constants import NONE, SELF
from csp.decorators import csp
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.channels.file_formats import file_name
from agents.conversations.models import Attachment
from studio.web.shared.access import WorkspaceRequest, team_view

_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))")


@team_view  # type: ignore[arg-type]
@require_safe
@never_cache
@csp({"default-src": [NONE], "media-src": [SELF], "frame-ancestors": [NONE]})  # type: ignore[arg-type]
def attachment_file(request: WorkspaceRequest, attachment_id: UUID) -> HttpResponse:
    attachment = get_object_or_404(Attachment.objects.exclude(content_type=""), pk=attachment_id)
    response = _asked_part(bytes(attachment.content), request.headers.get("Range", ""))
    response["Content-Type"] = attachment.content_type
    response["Content-Disposition"] = content_disposition_header(False, file_name(attachment.content_type)) or ""
    response["Cross-Origin-Resource-Policy"] = "same-origin"
    response["Accept-Ranges"] = "bytes"
    return response


def _asked_part(content: bytes, wanted: str) -> HttpResponse:
    """Without ranges, Safari plays no audio and Chrome cannot skip in it."""
    if not (found := _RANGE.fullmatch(wanted)):
        return HttpResponse(content)
    first, last, from_end = found.groups()
    size = len(content)
    start = max(size - int(from_end), 0) if from_end else int(first)
    if not (part := content[start : int(last) + 1 if last else size]):
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    return HttpResponse(part, status=206, headers={"Content-Range": f"bytes {start}-{start + len(part) - 1}/{size}"})


urlpatterns = [path("adjuntos/<uuid:attachment_id>/", attachment_file, name="attachment")]
