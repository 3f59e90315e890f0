from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.shapes.inputs import as_choice
from studio.shapes.listing import CREATED_FILTERS, Listing, by_id, where
from studio.shapes.schema import CREATED, ID, Shape, array, choice, identifier, integer, moment, nullable, text
from tools.actions.models import AttemptOutcome, Delivery, DeliveryStatus, PropertyAction
from tools.actions.services import delivery_resend

_STATUS = choice("`pending` waits for its first attempt or for a retry.", DeliveryStatus.values)
_SUMMARY = {
    **ID,
    "webhookId": text("The `webhook-id` header of every attempt."),
    "actionId": identifier("Its property action."),
    "contactId": identifier("The contact that changed."),
    "status": _STATUS,
    "attemptCount": integer("Requests made so far."),
    "nextAttemptAt": nullable(moment("Null unless it is pending.")),
    **CREATED,
}
_ATTEMPT = Shape(
    "Attempt",
    {
        "number": integer("From 1."),
        "host": text("Where it was sent."),
        "outcome": choice("How it ended.", AttemptOutcome.values),
        "statusCode": nullable(integer("The receiver's HTTP status.")),
        "response": text("The start of the answer, with secrets masked."),
        "durationMs": nullable(integer("Null until it ends.")),
        **CREATED,
    },
)


def _next_attempt_at(delivery: Delivery) -> object:
    return delivery.due_at if delivery.status == DeliveryStatus.PENDING else None


_DELIVERY = Shape("Delivery", _SUMMARY, nextAttemptAt=_next_attempt_at)
_DETAIL = Shape(
    "DeliveryDetail",
    {**_SUMMARY, "body": text("The JSON text that is sent."), "attempts": array("Oldest first.", _ATTEMPT.schema)},
    nextAttemptAt=_next_attempt_at,
    attempts=lambda delivery: [_ATTEMPT.of(attempt) for attempt in delivery.attempts.order_by("number")],
)
_DELIVERIES = Listing(
    _DELIVERY,
    {
        "status": where("status", as_choice(_STATUS)),
        "contactId": by_id("contact", "About this contact."),
        **CREATED_FILTERS,
    },
)


class DeliveryList(Resource):
    @operation("listDeliveries", "List an action's deliveries", {200: _DELIVERIES.schema}, query=_DELIVERIES.input)
    def get(self, request: Request, pk: UUID) -> Response:
        return self.page(_DELIVERIES, PropertyAction.objects.get(pk=pk).deliveries.defer("body"))


class DeliveryDetail(Resource):
    @operation("getDelivery", "Read a delivery, with its body and attempts", {200: _DETAIL.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(_DETAIL.of(Delivery.objects.get(pk=pk)))


class DeliveryResend(Resource):
    @operation("resendDelivery", "Send a delivery again", {202: _DELIVERY.schema})
    def post(self, request: Request, pk: UUID) -> Response:
        """Queues the same body under the same `webhook-id`, to the action's present URL."""
        delivery = delivery_resend(delivery=Delivery.objects.get(pk=pk), actor=self.caller.actor)
        return Response(_DELIVERY.of(delivery), 202)


urlpatterns = [
    path("property-actions/<uuid:pk>/deliveries/", DeliveryList.as_view(), name="api-deliveries"),
    path("deliveries/<uuid:pk>/", DeliveryDetail.as_view(), name="api-delivery"),
    path("deliveries/<uuid:pk>/resend/", DeliveryResend.as_view(), name="api-delivery-resend"),
]
