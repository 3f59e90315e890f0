"""The OpenAPI document and its browsable reference. Neither holds a workspace's data, so neither needs a key."""

from functools import cache
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse

from studio.errors import Json
from studio.serializers.base import Serializer, Text

_ERRORS = {
    400: "Refused input: `invalid`, `malformed_json` or `too_deep`.",
    401: "No valid key.",
    403: "The key is read-only.",
    404: "The workspace has no such object.",
    413: "The body is too large.",
    415: "The body is not of a type that the route takes.",
    429: "The key is over its rate limit, or too many requests are waiting.",
}
_RETRY_AFTER = OpenApiParameter("Retry-After", int, "header", True, "Seconds to wait.", response=[429])


class FieldErrorSerializer(Serializer):
    field = Text(allow_null=True, help_text="A path, such as `settings.parameters.0.name`. Null for the whole request.")
    code = Text(help_text="Stable, such as `required`, `unknown`, `unique` or `out_of_range`.")
    message = Text(help_text="In Spanish, as Studio shows it.")


class ErrorDetailSerializer(Serializer):
    code = Text(help_text="Stable, such as `invalid`, `not_found` or `rate_limited`.")
    message = Text(help_text="In English, for the developer.")
    fields = FieldErrorSerializer(many=True, help_text="Empty unless the code is `invalid`.")  # type: ignore[assignment]


class ErrorSerializer(Serializer):
    error = ErrorDetailSerializer()


class ResourceSchema(AutoSchema):
    """Tells drf-spectacular what a resource's `Operation` says."""

    view: Any

    def get_operation_id(self) -> str:
        return self.view.get_operation().id

    def get_summary(self) -> str:
        return self.view.get_operation().summary

    def get_description(self) -> str:  # type: ignore[override]
        return self.view.descriptions.get(self.view.action) or super().get_description()

    def get_override_parameters(self) -> list[Any]:
        return list(filter(None, [self.view.get_operation().query, _RETRY_AFTER]))

    def get_request_serializer(self) -> Any:
        operation = self.view.get_operation()
        return dict.fromkeys(operation.takes_file, OpenApiTypes.BINARY) or operation.body

    def get_examples(self) -> list[OpenApiExample]:
        example = self.view.examples.get(self.view.action)
        return [OpenApiExample("Example", example, request_only=True)] if example else []

    def get_response_serializers(self) -> Any:
        answers, file_type = self.view.get_operation().responses, self.view.get_operation().gives_file
        errors = [400, 401, 429, *[404] * ("{" in self.path), *[403, 413, 415] * (self.method != "GET")]
        return {
            **{status: OpenApiResponse(shown, HTTPStatus(status).phrase) for status, shown in answers.items()},
            **({(200, file_type): OpenApiResponse(OpenApiTypes.BINARY, "OK")} if file_type else {}),
            **{status: OpenApiResponse(ErrorSerializer, _ERRORS[status]) for status in sorted(errors)},
        }

    def get_paginated_name(self, serializer_name: str) -> str:
        return f"{serializer_name}Page"

    def get_auth(self) -> list[Json]:
        return [{"apiKey": []}]


@cache
def openapi_document() -> Json:
    return SchemaGenerator().get_schema(public=True)


@require_safe
def document(request: HttpRequest) -> HttpResponse:
    return JsonResponse(openapi_document())


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html")
