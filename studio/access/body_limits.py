"""How large a request's body may be. To let a route take more, add its name to ROUTE_LIMITS."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import Resolver404, resolve

from agents.channels.limits import MAX_WEBHOOK_BYTES
from studio.errors import Refusal
from tools.importers.limits import MAX_DOCUMENT_BYTES, MEGABYTE
from workspaces.sheets.limits import MAX_FILE_BYTES

MAX_API_BODY_BYTES = MEGABYTE
MAX_PAGE_BODY_BYTES = 2 * MEGABYTE
# JSON and form encoding can make a document three times as long.
_DOCUMENT = 3 * MAX_DOCUMENT_BYTES + MEGABYTE

# By the route's name. deploy/nginx.conf must allow the largest.
ROUTE_LIMITS = {
    "api-contact-import-file": MAX_FILE_BYTES,
    # With room for the rest of the form.
    "contact-import-create": MAX_FILE_BYTES + MEGABYTE // 2,
    "agent-import": MAX_DOCUMENT_BYTES + MEGABYTE,
    "api-agent-import-document": MAX_DOCUMENT_BYTES,
    "api-tool-import-drafts": _DOCUMENT,
    "instagram-webhook": MAX_WEBHOOK_BYTES,
    "whatsapp-webhook": MAX_WEBHOOK_BYTES,
    "tool-import": _DOCUMENT,
    "tool-import-curl": _DOCUMENT,
    "tool-import-mcp": _DOCUMENT,
    "tool-import-postman": _DOCUMENT,
}

# Set in the ASGI scope of a request whose body was not read to its end.
BODY_WAS_CUT = "puente.body_was_cut"

Handler = Callable[[HttpRequest], HttpResponse]


def body_limit(path: str) -> int:
    default = MAX_API_BODY_BYTES if _is_for_programs(path) else MAX_PAGE_BODY_BYTES
    try:
        return ROUTE_LIMITS.get(resolve(path).view_name, default)
    except Resolver404:
        return default


def is_too_large(path: str, size: int) -> bool:
    # Nearly every body is small, and then the route need not be found.
    return size > min(MAX_API_BODY_BYTES, *ROUTE_LIMITS.values()) and size > body_limit(path)


def declared_size(content_length: str) -> int:
    return int(content_length[:20]) if content_length.isdecimal() else 0


def too_large(path: str) -> Refusal:
    return Refusal(413, "too_large", f"The body may be up to {body_limit(path):,} bytes.")


def refuse_large_bodies(get_response: Handler) -> Handler:
    """Comes before any middleware that reads the body."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path, size = request.path_info, declared_size(str(request.META.get("CONTENT_LENGTH", "")))
        if not (BODY_WAS_CUT in getattr(request, "scope", ()) or is_too_large(path, size)):
            return get_response(request)
        if _is_for_programs(path):
            return JsonResponse(too_large(path).body, status=413, headers={"Cache-Control": "no-store"})
        return HttpResponse(render_to_string("413.html", {"megabytes": body_limit(path) // MEGABYTE}), status=413)

    return middleware


def _is_for_programs(path: str) -> bool:
    return path.startswith(("/api/", "/mcp"))
