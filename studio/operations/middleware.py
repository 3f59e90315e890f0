"""What is answered before Django checks the host and redirects to HTTPS."""

from collections.abc import Awaitable, Callable

from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.utils.decorators import async_only_middleware

from studio.operations.health import health
from studio.operations.metrics import metrics

Handler = Callable[[HttpRequest], Awaitable[HttpResponse]]

_PROBES = {"/healthz": health, "/metrics": metrics}


@async_only_middleware
def answer_probes(get_response: Handler) -> Handler:
    """A probe comes over plain HTTP, to whatever address the process has."""

    async def middleware(request: HttpRequest) -> HttpResponse:
        if view := _PROBES.get(request.path_info.removesuffix("/")):
            return await sync_to_async(view)(request)
        return await get_response(request)

    return middleware


@async_only_middleware
def explain_untrusted_proxy(get_response: Handler) -> Handler:
    """Redirecting to HTTPS a request that the proxy already received over HTTPS would loop for ever."""

    async def middleware(request: HttpRequest) -> HttpResponse:
        if settings.SECURE_SSL_REDIRECT and not request.is_secure() and _claims_https(request):
            reason = f"The proxy at {request.META.get('REMOTE_ADDR')} is not in STUDIO_TRUSTED_PROXIES.\n"
            return HttpResponseBadRequest(reason, content_type="text/plain")
        return await get_response(request)

    return middleware


def _claims_https(request: HttpRequest) -> bool:
    return request.META.get("HTTP_X_FORWARDED_PROTO") == "https"
