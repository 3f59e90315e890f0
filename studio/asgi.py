import asyncio
import os
from typing import Any

from django.core.asgi import get_asgi_application

from studio.operations.request_ids import trace_asgi
from studio.runtime import embedded

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.settings")
_django: Any = get_asgi_application()

# These import models, which needs Django to be set up.
from studio.access.held_open import held_open  # noqa: E402
from studio.access.incoming import watched  # noqa: E402
from studio.mcp import transport as mcp  # noqa: E402


async def application(scope: Any, receive: Any, send: Any) -> None:
    # On any first event, since not every server sends lifespan events.
    if embedded.is_due():
        await asyncio.to_thread(embedded.start)
    if scope["type"] == "lifespan":
        await _lifespan(receive, send)
    elif scope["type"] == "http" and scope["path"] in mcp.PATHS:
        await trace_asgi(watched(mcp.application), scope, receive, send)
    else:
        await trace_asgi(watched(held_open(_django, "/chat/")), scope, receive, send)


async def _lifespan(receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await asyncio.to_thread(embedded.stop)
    await send({"type": "lifespan.shutdown.complete"})
