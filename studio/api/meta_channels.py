"""What the channels resource has for WhatsApp and Instagram."""

from functools import partial
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.channels.meta.credentials import secrets_of
from agents.channels.meta.webhooks import verify_token
from agents.channels.models import Channel, Kind, Progress
from agents.channels.reminders import MAX_EXTERNAL_ID_CHARS, reminder_send, template_list
from studio.api.base import Operation
from studio.errors import Json
from studio.public_urls import webhook_url
from studio.serializers import strict
from studio.serializers.base import SchemaField, Serializer, Text, referenced
from tools.rules.basics import clean_object
from workspaces.contacts.models import Contact
from workspaces.encryption import MASK

_Given = partial(Text, required=False)
_Shown = partial(Text, read_only=True)
_Time = partial(serializers.DateTimeField, read_only=True, allow_null=True)
_VALUE = {"type": ["string", "number"]}


class MetaFields(Serializer):
    phone_number_id = _Given(help_text="WhatsApp: Meta's id for the number. It cannot be changed.")
    business_account_id = _Given(help_text="WhatsApp: the id of the business account that has the number.")
    pin = _Given(write_only=True, help_text="WhatsApp: registers a new number with these six digits.")
    access_token = _Given(help_text="WhatsApp and Instagram. Reads as a mask; giving it has Meta asked again.")
    app_secret = _Given(help_text="WhatsApp and Instagram: it signs their webhooks. Reads as a mask.")
    meta_app_secret = _Given(help_text="Instagram: the app's other secret, which may sign instead.")
    human_agent = serializers.BooleanField(
        required=False, help_text="Instagram: Meta lets this app's staff reply for 7 days."
    )
    account_name = _Shown(help_text="The WhatsApp number or the Instagram username.")
    webhook_url = _Shown(help_text="WhatsApp and Instagram: to paste in Meta's dashboard.")
    verify_token = _Shown(help_text="To paste beside `webhookUrl`.")
    last_webhook_at = _Time(help_text="When Meta last posted there, to the minute.")
    last_refusal_at = _Time(help_text="When a webhook's signature last did not match.")


def meta_values(channel: Channel, request: Any) -> Json:
    settings = channel.settings
    if channel.kind == Kind.WHATSAPP:
        own = {"phone_number_id": channel.account_id, "business_account_id": settings["businessAccountId"]}
    else:
        other_secret = MASK if secrets_of(channel).get("meta_app_secret") else ""
        own = {"meta_app_secret": other_secret, "human_agent": settings.get("humanAgent", False)}
    return own | {
        "access_token": MASK,
        "app_secret": MASK,
        "account_name": settings.get("displayPhoneNumber") or settings.get("username", ""),
        "webhook_url": webhook_url(request, channel.kind, channel.workspace_id),
        "verify_token": verify_token(channel.workspace_id, channel.kind),
    }


class TemplateSerializer(Serializer):
    name = Text()
    language = Text()
    category = Text(help_text="As Meta classes it: `utility` or `marketing`.")
    text = Text(help_text="Its header, body and footer.")
    variables = serializers.ListField(child=Text(), help_text="What `parameters` must give, in order.")


class TemplateListSerializer(Serializer):
    templates = TemplateSerializer(many=True)


class FilledTemplateSerializer(strict.Field, Serializer):
    name = Text()
    language = Text(help_text="Exactly as it was approved, such as `es_AR`.")
    parameters = SchemaField(
        {"oneOf": [{"type": "array", "items": _VALUE}, {"type": "object", "additionalProperties": _VALUE}]},
        required=False,
        help_text="Its values: a list in order, or an object by name.",
    )

    def to_internal_value(self, data: Any) -> Json:
        return super().to_internal_value(clean_object(data))


class NewReminderSerializer(Serializer):
    contact_id = strict.UUIDField(help_text="Who gets it. They must have agreed to hear from the business.")
    template = FilledTemplateSerializer()
    external_id = strict.CharField(
        max_length=MAX_EXTERNAL_ID_CHARS, required=False, help_text="Repeating one for a contact sends nothing more."
    )


class ReminderSerializer(Serializer):
    id = serializers.UUIDField(source="message.id", help_text="That of its message in the transcript.")
    conversation_id = serializers.UUIDField(source="message.conversation_id")
    text = Text(source="message.text", help_text="With its values filled in.")
    delivery = serializers.ChoiceField(Progress.values, source="progress")
    error = Text(help_text="Why Meta refused it, in Spanish.")
    created_at = serializers.DateTimeField()


class TemplateActions:
    @action(["get"], detail=True)
    @Operation("listTemplates", "List a WhatsApp channel's templates", {200: TemplateListSerializer})
    def templates(self: Any, request: Request, pk: UUID) -> Response:
        """The approved ones whose only variables are in their body."""
        return Response(TemplateListSerializer({"templates": template_list(channel=self.get_object())}).data)

    @action(["post"], detail=True)
    @Operation("sendReminder", "Send a WhatsApp template", {201: ReminderSerializer}, body=NewReminderSerializer)
    def send(self: Any, request: Request, pk: UUID) -> Response:
        """It joins the contact's conversation, whose mode stays. A repeat of `externalId` tells how delivery stands."""
        channel, contact = self.get_object(), referenced(Contact, self.values.pop("contact_id"), "contact_id")
        message = reminder_send(channel=channel, contact=contact, actor=self.actor, **self.values)
        return Response(ReminderSerializer(message.sends.get()).data, 201)
