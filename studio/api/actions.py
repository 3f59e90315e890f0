"""Property actions and their deliveries."""

from datetime import datetime
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import ModelResource, Operation, Resource, Services
from studio.api.tools import SigningSecretSerializer
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, SchemaField, Text
from studio.serializers.contacts import PROPERTY_VALUE
from studio.serializers.lists import CreatedFilterSet, Filter, FilterSet
from studio.serializers.tools import HeadersField
from tools.actions.models import Attempt, Delivery, DeliveryStatus, PropertyAction
from tools.actions.services import action_create, action_delete, action_rotate_secret, action_update, delivery_resend
from tools.limits import MAX_URL_CHARS


class PropertyActionSerializer(ModelSerializer):
    when_value = SchemaField(
        PROPERTY_VALUE, required=False, help_text="Fire only on a change to this value. Null is any change."
    )
    headers = HeadersField()

    class Meta:
        model = PropertyAction
        fields = ["id", "name", "codename", "when_value", "url", "headers", "enabled", "created_at", "updated_at"]
        fields += ["ignore_case"]
        extra_kwargs = {"url": {"max_length": MAX_URL_CHARS}}
        help_texts = {
            "codename": "The property to watch: a built-in one, such as `email`, or a definition's codename.",
            "ignore_case": "Compare a text with `whenValue` regardless of upper and lower case.",
            "url": "A public HTTPS URL. A new host or port needs every header value again.",
            "enabled": "Switching it off cancels the deliveries that are waiting.",
        }


class PropertyActionFilters(FilterSet):
    codename = Filter(strict.CharField(help_text="Watching this property."))
    enabled = Filter(strict.BooleanField())


class PropertyActionViewSet(ModelResource):
    model = PropertyAction
    services = Services("action", action_create, action_update, action_delete)
    serializer_class = PropertyActionSerializer
    filterset_class = PropertyActionFilters
    descriptions = {"destroy": "Its deliveries are deleted with it."}
    examples = {
        "create": {"name": "Avisar al CRM", "codename": "email", "url": "https://crm.example.com/avisos"},
        "partial_update": {"enabled": True},
    }

    @action(["post"], detail=True, url_path="signing-secret")
    @Operation("rotateActionSigningSecret", "Make a new signing secret", {200: SigningSecretSerializer})
    def signing_secret(self, request: Request, pk: UUID) -> Response:
        """For a Standard Webhooks verifier. A secret shown earlier keeps signing beside it for 24 hours."""
        return Response({"secret": action_rotate_secret(action=self.get_object(), actor=self.actor)})


class DeliverySerializer(ModelSerializer):
    webhook_id = Text(help_text="The `webhook-id` header of every attempt.")
    action_id = serializers.UUIDField()
    contact_id = serializers.UUIDField(help_text="The contact that changed.")
    next_attempt_at = serializers.SerializerMethodField(help_text="Null unless it is pending.")

    class Meta:
        model = Delivery
        fields = ["id", "webhook_id", "action_id", "contact_id", "status", "attempt_count", "next_attempt_at"]
        fields += ["created_at"]
        help_texts = {"status": "`pending` waits for its first attempt or for a retry."}

    def get_next_attempt_at(self, delivery: Delivery) -> datetime | None:
        return delivery.due_at if delivery.status == DeliveryStatus.PENDING else None


class AttemptSerializer(ModelSerializer):
    class Meta:
        model = Attempt
        fields = required = ["number", "host", "outcome", "status_code", "response", "duration_ms", "created_at"]
        help_texts = {"response": "The start of the answer, with secrets masked.", "duration_ms": "Null until it ends."}


class DeliveryDetailSerializer(DeliverySerializer):
    body = Text(help_text="The JSON text that is sent.")
    attempts = AttemptSerializer(many=True, help_text="Oldest first.")

    class Meta(DeliverySerializer.Meta):
        fields = [*DeliverySerializer.Meta.fields, "body", "attempts"]


class DeliveryFilters(CreatedFilterSet):
    status = Filter(strict.ChoiceField(DeliveryStatus.values))
    contact_id = Filter(strict.UUIDField(help_text="About this contact."))


class ActionDeliveryViewSet(ListModelMixin, Resource):
    model = Delivery
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilters

    def get_queryset(self) -> QuerySet[Delivery]:
        return PropertyAction.objects.get(pk=self.kwargs["pk"]).deliveries.defer("body")


class DeliveryViewSet(RetrieveModelMixin, Resource):
    model = Delivery
    serializer_class = DeliveryDetailSerializer

    def get_queryset(self) -> QuerySet[Delivery]:
        return Delivery.objects.prefetch_related(Prefetch("attempts", Attempt.objects.order_by("number")))

    @action(["post"], detail=True)
    @Operation("resendDelivery", "Send a delivery again", {202: DeliverySerializer})
    def resend(self, request: Request, pk: UUID) -> Response:
        """Queues the same body under the same `webhook-id`, to the action's present URL."""
        return Response(DeliverySerializer(delivery_resend(delivery=self.get_object(), actor=self.actor)).data, 202)
