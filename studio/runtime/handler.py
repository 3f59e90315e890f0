"""Serving a request in one thread. Django's own ASGI handler changes thread several times around the middleware."""

from collections.abc import Callable
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponseBase
from servestatic.middleware import ServeStaticMiddleware

Handler = Callable[[HttpRequest], HttpResponseBase]


class OneThreadHandler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> Any:
        return await sync_to_async(self.get_response)(request)


def serve_static_files(get_response: Handler) -> Handler:
    """Middleware. ServeStatic's is asynchronous only, so other requests go round it."""
    static = async_to_sync(ServeStaticMiddleware(sync_to_async(get_response)))
    return lambda request: (static if request.path.startswith(settings.STATIC_URL) else get_response)(request)
