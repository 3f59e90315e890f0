"""Channels. One serializer describes every kind, and a channel shows only the fields of its own."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.channels.models import Channel, Kind
from agents.channels.services import channel_create, channel_delete, channel_update
from agents.channels.web.options import options_of
from agents.channels.web.visitors import web_chat_rotate_secret
from studio.api.base import ModelResource, Operation, Services
from studio.api.meta_channels import MetaFields, TemplateActions, meta_values
from studio.api.tools import SigningSecretSerializer
from studio.errors import Json, to_camel
from studio.public_urls import chat_snippet, chat_url
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Text
from studio.serializers.lists import Filter, FilterSet
from studio.serializers.schemas import ALWAYS_PRESENT
from workspaces.validation import refusal

_SHARED_FIELDS = ("id", "kind", "name", "agent_id", "merge_seconds", "problem", "created_at")


def own_values(channel: Channel, request: Any) -> Json:
    """What a channel shows beside the fields that all kinds share."""
    if channel.kind != Kind.WEB:
        return meta_values(channel, request)
    links = {"chat_url": chat_url(request, channel.pk), "snippet": chat_snippet(request, channel.pk)}
    return asdict(options_of(channel)) | links


@extend_schema_serializer(extensions={ALWAYS_PRESENT: list(map(to_camel, _SHARED_FIELDS))})
class ChannelSerializer(ModelSerializer):
    agent_id = strict.UUIDField(required=False, allow_null=True, help_text="Null once its agent is deleted or moved.")

    # Each kind's own fields go here with `required=False`. They are read from `own_values`, not from the model.
    title = Text(required=False, help_text="Web: what visitors see. Empty is the workspace's name.")
    greeting = Text(required=False, help_text="Web: shown before the visitor writes.")
    allowed_origins = serializers.ListField(
        child=Text(), required=False, help_text="Web: the sites that may show it. Empty is any site."
    )
    daily_limit = serializers.IntegerField(required=False, help_text="Web: messages a day, from all visitors together.")
    chat_url = Text(read_only=True, help_text="Web: the link to share.")
    snippet = Text(read_only=True, help_text="Web: the line of HTML that puts it on a site.")

    class Meta:
        model = Channel
        fields = [*_SHARED_FIELDS, "title", "greeting", "allowed_origins", "daily_limit", "chat_url", "snippet"]
        read_only_fields = ["problem"]
        help_texts = {
            "kind": "It cannot be changed.",
            "name": "For staff. Customers do not see it.",
            "merge_seconds": "Messages that are closer together than this get one reply.",
            "problem": "What an admin must fix before anything can be sent, in Spanish. Usually empty.",
        }

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | MetaFields().get_fields()

    def to_representation(self, channel: Channel) -> Json:
        own = own_values(channel, self.context["request"])
        return super().to_representation(channel) | {to_camel(name): value for name, value in own.items()}


class NewChannelSerializer(ChannelSerializer):
    agent_id = strict.UUIDField(help_text="The agent that answers.")


class ChannelChangesSerializer(ChannelSerializer):
    kind = serializers.CharField(read_only=True)
    agent_id = strict.UUIDField(required=False, help_text="Its conversations follow with their next message.")


class ChannelFilters(FilterSet):
    kind = Filter(strict.ChoiceField(Kind.values))
    agent_id = Filter(strict.UUIDField(help_text="Answered by this agent."))


class ChannelViewSet(TemplateActions, ModelResource):
    model = Channel
    services = Services("channel", channel_create, channel_update, channel_delete)
    serializer_class = ChannelSerializer
    create_serializer_class = NewChannelSerializer
    update_serializer_class = ChannelChangesSerializer
    filterset_class = ChannelFilters
    descriptions = {"destroy": "Its conversations and contacts stay."}
    examples = {"partial_update": {"mergeSeconds": 5}}

    @action(["post"], detail=True, url_path="signing-secret")
    @Operation("rotateChannelSigningSecret", "Make a web chat's signing secret", {200: SigningSecretSerializer})
    def signing_secret(self, request: Request, pk: UUID) -> Response:
        """For the tokens with which a site vouches for its visitors. An earlier secret stops working at once."""
        if (channel := self.get_object()).kind != Kind.WEB:
            raise refusal("kind", "invalid", _("Solo un chat web tiene secreto de firma."))
        return Response({"secret": web_chat_rotate_secret(channel=channel, actor=self.actor)})
