from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.shapes.calls import CALL_DETAIL, CALLS, call_summaries
from tools.models import ToolCall


class CallList(Resource):
    @operation("listToolCalls", "List the call log", {200: CALLS.schema}, query=CALLS.input)
    def get(self, request: Request) -> Response:
        return self.page(CALLS, call_summaries())


class CallDetail(Resource):
    @operation("getToolCall", "Read a call, with its request and response", {200: CALL_DETAIL.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(CALL_DETAIL.of(ToolCall.objects.get(pk=pk)))


urlpatterns = [
    path("tool-calls/", CallList.as_view(), name="api-calls"),
    path("tool-calls/<uuid:pk>/", CallDetail.as_view(), name="api-call"),
]
