"""What every resource is made of: a `Resource` whose methods each carry `@operation`."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from studio.access.callers import Caller, admit
from studio.api.bodies import MAX_BODY_BYTES, parse_object, read_text
from studio.errors import Refusal, field_error, invalid, refusal_of
from studio.public_urls import public_url
from studio.shapes.inputs import Input
from studio.shapes.listing import Listing
from studio.shapes.schema import Json
from tools.rules.basics import shorten
from workspaces.actors import Door
from workspaces.scoping import in_workspace

Handler = Callable[..., Response]

NOTHING = Input({})


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


class Resource(APIView):
    # A handler runs in its key's workspace, so `Model.objects.get` is a 404 for any other workspace's row.
    content_negotiation_class = AlwaysJson
    http_method_names = ["get", "head", "post", "patch", "delete"]
    max_body_bytes = MAX_BODY_BYTES

    caller: Caller
    params: Json
    values: Json
    body_text: str

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._scope:
            response = super().dispatch(request, *args, **kwargs)
        response["Cache-Control"] = "no-store"
        return response

    def perform_authentication(self, request: Request) -> None:
        self.caller = admit(request.META.get("HTTP_AUTHORIZATION", ""), Door.API, public_url(request, "/"))
        self._scope.enter_context(in_workspace(self.caller.workspace.pk))

    def check_permissions(self, request: Request) -> None:
        if request.method not in self.allowed_methods:
            raise Refusal(405, "method_not_allowed", f"This route takes {', '.join(self.allowed_methods)}.")
        if request.method not in SAFE_METHODS:
            self.caller.require_write()

    def handle_exception(self, exc: Exception) -> Response:
        refusal = refusal_of(exc)
        return Response(refusal.body, refusal.status, headers=refusal.headers)

    def page(self, listing: Listing, rows: QuerySet[Any]) -> Response:
        return self.respond_with(listing.page(rows, self.params, self.caller.workspace))

    def respond_with(self, page: Json) -> Response:
        if page["next"]:
            path = replace_query_param(self.request.get_full_path(), "cursor", page["next"])
            page["next"] = public_url(self.request, path)
        return Response(page)


def operation(
    name: str, summary: str, responses: Mapping[int, Json | None], *, query: Input = NOTHING, body: Input = NOTHING
) -> Callable[[Handler], Handler]:
    """Describe a handler for OpenAPI, and give it `self.params` and `self.values` read by that same description."""

    def decorate(handler: Handler) -> Handler:
        @wraps(handler)
        def handle(self: Resource, request: Request, **path: Any) -> Response:
            self.params = query.read(_query_of(request))
            if request.method not in SAFE_METHODS:
                self.body_text = read_text(request._request, self.max_body_bytes)
                self.values = body.read(parse_object(self.body_text))
            return handler(self, request, **path)

        return extend_schema(
            operation_id=name,
            summary=summary,
            parameters=[_parameter(key, dict(rule)) for key, rule in query.properties.items()],
            request=None if body is NOTHING else {"application/json": body.schema},
            responses={status: OpenApiResponse(schema) for status, schema in responses.items()},
        )(handle)

    return decorate


def _parameter(name: str, rule: Json) -> OpenApiParameter:
    description = rule.pop("description")
    return OpenApiParameter(name, rule, description=description)


def _query_of(request: Request) -> dict[str, str]:
    try:
        query = request.query_params
    except TooManyFieldsSent:
        message = _("La URL admite hasta %(limit)s parámetros.") % {"limit": settings.DATA_UPLOAD_MAX_NUMBER_FIELDS}
        raise invalid(field_error(None, "too_many", message)) from None
    for name, values in query.lists():
        if len(values) > 1:
            raise invalid(field_error(shorten(name), "duplicate", _("Este parámetro está repetido.")))
    return {name: values[0] for name, values in query.lists()}
