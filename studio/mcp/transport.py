"""Streamable HTTP for the MCP server, behind the same host check, keys and rate limit as the REST API."""

from io import BytesIO

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.http.request import split_domain_port, validate_host
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from studio.access.body_limits import MAX_API_BODY_BYTES
from studio.access.callers import admit
from studio.errors import Refusal, refusal_of
from studio.mcp.server import in_thread, server
from workspaces.actors import Door

PATHS = ("/mcp", "/mcp/")


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    headers = Headers(scope=scope)
    try:
        _check_site(headers)
        caller = await in_thread(admit, ASGIRequest(scope, BytesIO()), Door.MCP)
    except Exception as error:
        refusal = refusal_of(error)
        await JSONResponse(refusal.body, refusal.status, refusal.headers)(scope, receive, send)
        return
    # A manager runs only once and, being stateless, keeps nothing. One a request needs no lifespan event.
    manager = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=MAX_API_BODY_BYTES
    )
    async with manager.run():
        await manager.handle_request({**scope, "caller": caller}, receive, send)


def _check_site(headers: Headers) -> None:
    """The SDK's own check knows neither `*` nor `.example.com`."""
    if not _is_ours(headers.get("host", "")):
        raise Refusal(421, "host_not_allowed", "This host is not in STUDIO_ALLOWED_HOSTS or STUDIO_SITE_URL.")
    if "origin" in headers and not _is_ours(headers["origin"].partition("://")[2]):
        raise Refusal(403, "origin_not_allowed", "Pages of other sites cannot call this server.")


def _is_ours(host: str) -> bool:
    domain, _port = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)
