from django.db.models import QuerySet
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin

from studio.api.base import Resource
from studio.serializers.base import Serializer
from studio.serializers.calls import ToolCallDetailSerializer, ToolCallFilters, ToolCallSerializer, call_summaries
from tools.models import ToolCall


class ToolCallViewSet(ListModelMixin, RetrieveModelMixin, Resource):
    """The call log. Reading one call adds its request and its response."""

    model = ToolCall
    filterset_class = ToolCallFilters

    def get_queryset(self) -> QuerySet[ToolCall]:
        return call_summaries() if self.action == "list" else ToolCall.objects.all()

    def get_serializer_class(self) -> type[Serializer]:
        return ToolCallSerializer if self.action == "list" else ToolCallDetailSerializer
