from uuid import UUID

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from agents.moving import agent_move, channels_answered_by, tools_lost_by_moving
from agents.services import agent_create, agent_delete, agent_update
from studio.api.base import ModelResource, Operation, Services
from studio.errors import renaming
from studio.serializers import strict
from studio.serializers.agents import AgentFilters, AgentSerializer, AgentToolsSerializer, DiagnosticsSerializer
from studio.serializers.base import Serializer, Text
from workspaces.api_keys import api_key_authenticate
from workspaces.validation import refusal


class MoveSerializer(Serializer):
    target_key = strict.CharField(help_text="A read-write API key of the workspace that takes the agent.")
    recreate_tools = strict.BooleanField(
        default=False, help_text="Copy its custom tools there, disabled and without secrets."
    )


class LostToolSerializer(Serializer):
    function_name = Text()
    name = Text()
    is_native = serializers.BooleanField(help_text="It comes from a connection, so it cannot be re-created.")


class LostChannelSerializer(Serializer):
    id = serializers.UUIDField()
    kind = Text()
    name = Text()


class MoveLossesSerializer(Serializer):
    lost_tools = LostToolSerializer(source="lost", many=True, help_text="The tools that stay behind.")
    lost_channels = LostChannelSerializer(source="channels", many=True, help_text="They stay behind with no agent.")


class MovedAgentSerializer(MoveLossesSerializer):
    agent = AgentSerializer()
    workspace_id = serializers.UUIDField(source="agent.workspace_id", help_text="Where the agent is now.")
    not_recreated = serializers.DictField(child=Text(), help_text="By function name, why a tool could not be copied.")


class AgentViewSet(ModelResource):
    model = Agent
    services = Services("agent", agent_create, agent_update, agent_delete)
    serializer_class = AgentSerializer
    filterset_class = AgentFilters
    descriptions = {"destroy": "Its tools and conversations stay. Customers of its channels wait for a person."}
    examples = {
        "create": {"name": "Ventas", "prompt": "Atiendes a los clientes de la tienda."},
        "partial_update": {"model": "simulator"},
    }

    @action(detail=True)
    @Operation("listAgentTools", "List an agent's tools", {200: AgentToolsSerializer})
    def tools(self, request: Request, pk: UUID) -> Response:
        """Its linked tools and the workspace's native ones. Disabled tools are listed, but not loaded."""
        return Response(AgentToolsSerializer(self.get_object(), context=self.get_serializer_context()).data)

    @action(detail=True)
    @Operation("diagnoseAgent", "Find why an agent would not call its tools", {200: DiagnosticsSerializer})
    def diagnostics(self, request: Request, pk: UUID) -> Response:
        return Response(DiagnosticsSerializer(self.get_object()).data)

    @action(["post"], detail=True)
    @Operation("moveAgent", "Move an agent to another workspace", {200: MovedAgentSerializer}, body=MoveSerializer)
    def move(self, request: Request, pk: UUID) -> Response:
        """Its tools, conversations and contacts stay behind. From then on only the target's keys reach it."""
        agent, recreate = self.get_object(), self.values["recreate_tools"]
        if (key := api_key_authenticate(self.values["target_key"])) is None:
            raise refusal("target_key", "not_found", _("Esa clave no existe o fue revocada."))
        with renaming(target="target_key"):
            move = agent_move(
                agent=agent, target=key.workspace, target_key=key, recreate_tools=recreate, actor=self.actor
            )
        return Response(MovedAgentSerializer(move).data)

    @move.mapping.get
    @Operation("previewAgentMove", "List what a move would lose", {200: MoveLossesSerializer})
    def preview_move(self, request: Request, pk: UUID) -> Response:
        agent = self.get_object()
        losses = {"lost": tools_lost_by_moving(agent), "channels": channels_answered_by(agent)}
        return Response(MoveLossesSerializer(losses).data)
