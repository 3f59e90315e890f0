"""Channels. One serializer describes every kind, and a channel shows only the fields of its own."""

from typing import Any

from rest_framework import serializers

from agents.channels.models import Channel, Kind
from agents.channels.services import channel_create, channel_delete, channel_update
from studio.api.base import ModelResource, Services
from studio.api.meta_channels import MetaFields, TemplateActions, meta_values
from studio.errors import Json, to_camel
from studio.serializers import strict
from studio.serializers.base import ModelSerializer
from studio.serializers.lists import Filter, FilterSet


def own_values(channel: Channel, request: Any) -> Json:
    """What a channel shows beside the fields that all kinds share."""
    if channel.kind != Kind.WEB:
        return meta_values(channel, request)
    return {}


class ChannelSerializer(ModelSerializer):
    agent_id = strict.UUIDField(required=False, allow_null=True, help_text="Null once its agent is deleted or moved.")

    # Each kind's own fields go here with `required=False`. They are read from `own_values`, not from the model.

    class Meta:
        model = Channel
        fields = ["id", "kind", "name", "agent_id", "merge_seconds", "problem", "created_at"]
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
