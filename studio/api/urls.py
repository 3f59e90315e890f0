from django.http import HttpRequest, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from rest_framework.routers import SimpleRouter

from studio.api import (
    actions,
    agents,
    alerts,
    channels,
    checks,
    connections,
    contacts,
    conversations,
    credentials,
    reference,
    tools,
    usage,
)
from studio.errors import not_found

router = SimpleRouter(use_regex_path=False)
router.register("agents", agents.AgentViewSet, "api-agent")
router.register("agents/<uuid:pk>/test-runs", checks.AgentRunViewSet, "api-agent-run")
router.register("agents/<uuid:pk>/tests", checks.AgentTestViewSet, "api-agent-test")
router.register("alert-destinations", alerts.AlertDestinationViewSet, "api-destination")
router.register("alerts", alerts.AlertViewSet, "api-alert")
router.register("channels", channels.ChannelViewSet, "api-channel")
router.register("connections", connections.ConnectionViewSet, "api-connection")
router.register("contacts", contacts.ContactViewSet, "api-contact")
router.register("conversations", conversations.ConversationViewSet, "api-conversation")
router.register("conversations/<uuid:pk>/messages", conversations.MessageViewSet, "api-message")
router.register("conversations/<uuid:pk>/turns", conversations.ConversationTurnViewSet, "api-conversation-turn")
router.register("credentials", credentials.CredentialViewSet, "api-credential")
router.register("deliveries", actions.DeliveryViewSet, "api-delivery")
router.register("prices", usage.PriceViewSet, "api-price")
router.register("property-actions", actions.PropertyActionViewSet, "api-action")
router.register("property-actions/<uuid:pk>/deliveries", actions.ActionDeliveryViewSet, "api-action-delivery")
router.register("property-definitions", contacts.PropertyDefinitionViewSet, "api-property")
router.register("test-runs", checks.RunViewSet, "api-run")
router.register("tests", checks.SavedTestViewSet, "api-test")
router.register("tool-calls", tools.ToolCallViewSet, "api-call")
router.register("tools", tools.ToolViewSet, "api-tool")
router.register("turns", conversations.TurnViewSet, "api-turn")


@csrf_exempt
def unknown_route(request: HttpRequest) -> JsonResponse:
    refusal = not_found(
        "No such route. Routes end with a slash, ids are lowercase UUIDs, and /api/v1/docs/ lists them all."
    )
    return JsonResponse(refusal.body, status=refusal.status)


urlpatterns = [
    *router.urls,
    path("budget/", usage.BudgetViewSet.as_view({"get": "read", "patch": "change"}), name="api-budget"),
    path("usage/", usage.UsageViewSet.as_view({"get": "report"}), name="api-usage"),
    path("openapi.json", reference.document, name="api-openapi"),
    path("docs/", reference.reference, name="api-reference"),
    re_path("", unknown_route, name="api-unknown"),
]
