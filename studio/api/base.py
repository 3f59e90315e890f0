"""The viewset and the mixins that every resource is made of."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.functional import cached_property
from django.utils.text import camel_case_to_spaces
from rest_framework.mixins import DestroyModelMixin, ListModelMixin, RetrieveModelMixin
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from studio.access.callers import admit
from studio.api.parsing import parse_object, read_query, read_text
from studio.errors import Json, Refusal, refusal_of
from studio.serializers.base import Serializer
from studio.serializers.lists import NEWEST_FIRST, CursorPagination, FilterSet, list_query
from workspaces.actors import Door
from workspaces.scoping import in_workspace


@dataclass(frozen=True)
class Operation:
    """What a route's method takes and gives. The request is read by it, and the OpenAPI document is written from it.

    As a decorator, it marks a viewset's method.
    """

    id: str
    summary: str
    responses: Mapping[int, type[Serializer] | None]
    query: type[Serializer] | None = None
    body: type[Serializer] | None = None
    # The media types of a file that it takes or gives in place of JSON. The handler reads such a body itself.
    takes_file: tuple[str, ...] = ()
    gives_file: str = ""

    def __call__(self, handler: Callable[..., Response]) -> Any:
        handler.operation = self  # type: ignore[attr-defined]
        return handler


class Services(NamedTuple):
    """The services that write a resource, and the name of the argument by which they take a row."""

    row: str
    create: Callable[..., Any] | None = None
    update: Callable[..., Any] | None = None
    delete: Callable[..., None] | None = None


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


class Resource(GenericViewSet):
    # A handler runs in its key's workspace, where another workspace's rows do not exist. The query string is already
    # in `self.query` and the body in `self.values`.
    content_negotiation_class = AlwaysJson
    pagination_class = CursorPagination
    http_method_names = ["get", "head", "post", "patch", "delete"]
    lookup_value_converter = "uuid"
    can_write = False

    # In place of DRF's `queryset`, which would be made before any workspace is open.
    model: Any
    services: Services
    serializer_class: type[Serializer]
    # Where a body is not `serializer_class`.
    create_serializer_class: type[Serializer] | None = None
    update_serializer_class: type[Serializer] | None = None
    filterset_class: Any = FilterSet
    ordering = NEWEST_FIRST
    # For the reference, by action. An action of a resource's own is described by its docstring.
    descriptions: Mapping[str, str] = {}
    examples: Mapping[str, Json] = {}

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._scope:
            response = super().dispatch(request, *args, **kwargs)
        response["Cache-Control"] = "no-store"
        return response

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        caller = admit(request, Door.API)
        self.workspace, self.actor, self.can_write = caller.workspace, caller.actor, caller.can_write
        self._scope.enter_context(in_workspace(self.workspace.pk))
        if request.method not in self.allowed_methods:
            raise Refusal(405, "method_not_allowed", f"This route takes {', '.join(self.allowed_methods)}.")
        if writes := request.method not in SAFE_METHODS:
            caller.require_write()
        operation = self.get_operation()
        self.query = (operation.query or Serializer).read(read_query(request))
        if writes and not operation.takes_file:
            self.body_text = read_text(request)
            self.values = (operation.body or Serializer).read(parse_object(self.body_text))

    def handle_exception(self, exc: Exception) -> Response:
        refusal = refusal_of(exc)
        return Response(refusal.body, refusal.status, headers=refusal.headers)

    def get_operation(self) -> Operation:
        """The one that marks the action, or else the standard one, named after the model."""
        if operation := getattr(getattr(self, self.action), "operation", None):
            return operation
        name, shown = self.model.__name__, cast(type[Serializer], self.get_serializer_class())
        if self.action == "list":
            plural = f"{name[:-1]}ies" if name.endswith("y") else f"{name}s"
            summary = f"List {camel_case_to_spaces(plural)}"
            return Operation(f"list{plural}", summary, {200: shown}, query=list_query(self.filterset_class))
        one = f"{'an' if name[0] in 'AEIO' else 'a'} {camel_case_to_spaces(name)}"
        new, changes = self.create_serializer_class or shown, self.update_serializer_class or shown
        return {
            "create": Operation(f"create{name}", f"Create {one}", {201: shown}, body=new),
            "retrieve": Operation(f"get{name}", f"Read {one}", {200: shown}),
            "partial_update": Operation(f"update{name}", f"Change {one}", {200: shown}, body=changes),
            "destroy": Operation(f"delete{name}", f"Delete {one}", {204: None}),
        }[self.action]

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "can_write": self.can_write}

    def get_queryset(self) -> QuerySet[Any]:
        return self.model.objects.all()

    def get_object(self) -> Any:
        return self.get_queryset().get(pk=self.kwargs["pk"])

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return self.filterset_class(self.query, queryset, self.workspace).qs

    @cached_property
    def paginator(self) -> CursorPagination:
        return CursorPagination(self.query, self.ordering)

    def answer(self, row: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(row).data, status)


class CreateMixin:
    def create(self: Any, request: Request) -> Response:
        return self.answer(self.perform_create(self.values), 201)

    def perform_create(self: Any, values: Json) -> Any:
        return self.services.create(workspace=self.workspace, values=values, actor=self.actor)


class UpdateMixin:
    def partial_update(self: Any, request: Request, pk: Any) -> Response:
        return self.answer(self.perform_update(self.get_object(), self.values))

    def perform_update(self: Any, row: Any, changes: Json) -> Any:
        return self.services.update(**{self.services.row: row}, changes=changes, actor=self.actor)


class DestroyMixin(DestroyModelMixin):
    def perform_destroy(self: Any, row: Any) -> None:
        self.services.delete(**{self.services.row: row}, actor=self.actor)


class ModelResource(ListModelMixin, CreateMixin, RetrieveModelMixin, UpdateMixin, DestroyMixin, Resource):
    pass
