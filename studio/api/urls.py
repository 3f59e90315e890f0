from django.http import HttpRequest, JsonResponse
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt

from studio.errors import not_found

# Each is a module with `urlpatterns`.
RESOURCES = [
    "actions",
    "agents",
    "calls",
    "connections",
    "contacts",
    "conversations",
    "credentials",
    "deliveries",
    "imports",
    "messages",
    "moving",
    "properties",
    "reference",
    "runs",
    "tools",
    "turns",
]


@csrf_exempt
def unknown_route(request: HttpRequest) -> JsonResponse:
    refusal = not_found(
        "No such route. Routes end with a slash, ids are lowercase UUIDs, and /api/v1/docs/ lists them all."
    )
    return JsonResponse(refusal.body, status=refusal.status)


urlpatterns = [
    *(path("", include(f"studio.api.{module}")) for module in RESOURCES),
    re_path("", unknown_route, name="api-unknown"),
]
