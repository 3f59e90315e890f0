"""What is answered before a request reaches a page: probes, a wrongly set up proxy, and static files."""

from collections.abc import Callable

from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from servestatic.middleware import ServeStaticMiddleware

from studio.operations.health import health
from studio.operations.metrics import metrics

Handler = Callable[[HttpRequest], HttpResponse]

_PROBES = {"/healthz": health, "/metrics": metrics}


def answer_probes(get_response: Handler) -> Handler:
    """A probe comes over plain HTTP, to whatever address the process has."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if view := _PROBES.get(request.path_info.removesuffix("/")):
            return view(request)
        return get_response(request)

    return middleware


def explain_untrusted_proxy(get_response: Handler) -> Handler:
    """Redirecting to HTTPS a request that the proxy already received over HTTPS would loop for ever."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if settings.SECURE_SSL_REDIRECT and not request.is_secure() and _claims_https(request):
            reason = f"The proxy at {request.META.get('REMOTE_ADDR')} is not in STUDIO_TRUSTED_PROXIES.\n"
            return HttpResponseBadRequest(reason, content_type="text/plain")
        return get_response(request)

    return middleware


def serve_static_files(get_response: Handler) -> Handler:
    """ServeStatic's middleware is asynchronous only, so other requests go round it."""
    static = async_to_sync(ServeStaticMiddleware(sync_to_async(get_response)))
    return lambda request: (static if request.path.startswith(settings.STATIC_URL) else get_response)(request)


def _claims_https(request: HttpRequest) -> bool:
    return request.META.get("HTTP_X_FORWARDED_PROTO") == "https"
