"""The OpenAPI document and its browsable reference. Neither holds a workspace's data, so neither needs a key."""

from functools import cache

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from studio.shapes.schema import Json


@cache
def openapi_document() -> Json:
    return SchemaGenerator().get_schema(public=True)


@require_safe
def document(request: HttpRequest) -> HttpResponse:
    return JsonResponse(openapi_document())


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html")


urlpatterns = [
    path("openapi.json", document, name="api-openapi"),
    path("docs/", reference, name="api-reference"),
]
