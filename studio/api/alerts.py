"""Alerts, and where they are sent."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import DestroyMixin, Operation, Resource, Services
from studio.api.tools import SigningSecretSerializer
from studio.operations.alerts.destinations import (
    destination_create,
    destination_delete,
    destination_rotate_secret,
    destination_send_trial,
)
from studio.public_urls import public_url
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Serializer, Text
from studio.serializers.lists import CreatedFilterSet, Filter
from tools.limits import MAX_URL_CHARS
from workspaces.alerts.models import Alert, AlertDestination, AlertKind, AlertNotice, NoticeStatus


class AlertSerializer(ModelSerializer):
    status = serializers.ChoiceField(["open", "ended"])
    link = serializers.SerializerMethodField(help_text="The page in Studio that shows its cause.")
    started_at = serializers.DateTimeField(source="created_at")

    class Meta:
        model = Alert
        fields = required = ["id", "kind", "subject", "status", "title", "detail", "link", "started_at"]
        fields += ["calm_since", "ended_at", "ending"]
        help_texts = {
            "subject": "The id of the tool, action or channel, the name of the provider, or whose limit was reached.",
            "title": "In Spanish, as `detail` is.",
            "calm_since": "The problem has not been seen since. The alert ends if it stays away.",
            "ending": "`removed` if its cause was deleted or switched off. Empty while it is open.",
        }

    def get_link(self, alert: Alert) -> str:
        return public_url(self.context["request"], alert.link_path)


class StatusFilter(Filter):
    def filter(self, rows: QuerySet[Any], value: Any) -> QuerySet[Any]:
        return rows if value is None else rows.filter(ended_at__isnull=value == "open")


class AlertFilters(CreatedFilterSet):
    status = StatusFilter(strict.ChoiceField(["open", "ended"]))
    kind = Filter(strict.ChoiceField(AlertKind.values))


class AlertViewSet(ListModelMixin, RetrieveModelMixin, Resource):
    model = Alert
    serializer_class = AlertSerializer
    filterset_class = AlertFilters


class AlertNoticeSerializer(ModelSerializer):
    webhook_id = Text(help_text="For a URL, the `webhook-id` header of every attempt.")
    alert_id = serializers.UUIDField(allow_null=True, help_text="Null for a trial.")
    status = serializers.ChoiceField(
        NoticeStatus.values, source="shown_status", help_text="`unknown` is an e-mail that may have arrived."
    )
    next_attempt_at = serializers.SerializerMethodField(help_text="Null unless it is pending.")

    class Meta:
        model = AlertNotice
        fields = required = ["id", "webhook_id", "alert_id", "event", "status", "attempts", "error", "tried_at"]
        fields += ["next_attempt_at", "created_at"]
        help_texts = {"error": "Why the last attempt failed, in Spanish."}

    def get_next_attempt_at(self, notice: AlertNotice) -> datetime | None:
        return notice.due_at if notice.status == NoticeStatus.PENDING else None


class AlertDestinationSerializer(ModelSerializer):
    email = Text(help_text="Empty for a URL.")
    url = Text(help_text="Empty for an e-mail address.")
    last_notice = AlertNoticeSerializer(allow_null=True, help_text="The last thing sent to it, and how that went.")

    class Meta:
        model = AlertDestination
        fields = ["id", "email", "url", "last_notice", "created_at"]


class CreatedAlertDestinationSerializer(AlertDestinationSerializer):
    secret = serializers.SerializerMethodField(help_text="What a URL's notices are signed with. Shown this once.")

    class Meta(AlertDestinationSerializer.Meta):
        fields = [*AlertDestinationSerializer.Meta.fields, "secret"]

    def get_secret(self, destination: AlertDestination) -> str | None:
        return self.context["secret"]


class NewAlertDestinationSerializer(Serializer):
    email = serializers.EmailField(required=False, help_text="Give this or `url`.")
    url = Text(required=False, max_length=MAX_URL_CHARS, help_text="A public HTTPS URL.")


class AlertDestinationViewSet(ListModelMixin, RetrieveModelMixin, DestroyMixin, Resource):
    model = AlertDestination
    services = Services("destination", delete=destination_delete)
    serializer_class = AlertDestinationSerializer
    descriptions = {"destroy": "What was waiting to be sent to it is not sent."}
    examples = {"create": {"email": "guardia@example.com"}}

    @Operation(
        "createAlertDestination",
        "Create an alert destination",
        {201: CreatedAlertDestinationSerializer},
        body=NewAlertDestinationSerializer,
    )
    def create(self, request: Request) -> Response:
        """It is told at once of the alerts that are open."""
        destination, secret = destination_create(workspace=self.workspace, values=self.values, actor=self.actor)
        context = self.get_serializer_context() | {"secret": secret}
        return Response(CreatedAlertDestinationSerializer(destination, context=context).data, 201)

    @action(["post"], detail=True, url_path="signing-secret")
    @Operation("rotateAlertSigningSecret", "Make a new signing secret", {200: SigningSecretSerializer})
    def signing_secret(self, request: Request, pk: UUID) -> Response:
        """Only for a URL. The previous secret keeps signing beside it for 24 hours."""
        return Response({"secret": destination_rotate_secret(destination=self.get_object(), actor=self.actor)})

    @action(["post"], detail=True)
    @Operation("testAlertDestination", "Send a trial alert", {202: AlertNoticeSerializer})
    def test(self, request: Request, pk: UUID) -> Response:
        """It is tried once. The destination's `lastNotice` then says how it went."""
        notice = destination_send_trial(destination=self.get_object(), actor=self.actor)
        return Response(AlertNoticeSerializer(notice).data, 202)
