from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.copies.checklist import Kind, missing_from
from agents.copies.document import FORMAT, VERSION
from agents.copies.exporting import agent_export
from agents.copies.importing import agent_duplicate, agent_import
from agents.models import Agent
from agents.moving import agent_move, channels_answered_by, tests_lost_by_moving, tools_lost_by_moving
from agents.services import agent_create, agent_delete, agent_update
from studio.api.base import ModelResource, Operation, Services
from studio.errors import Json, renaming
from studio.serializers import strict
from studio.serializers.agents import AgentFilters, AgentSerializer, AgentToolsSerializer, DiagnosticsSerializer
from studio.serializers.base import Serializer, Text
from workspaces.api_keys import api_key_authenticate
from workspaces.models import ApiKey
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
    lost_tests = serializers.IntegerField(source="tests", help_text="How many saved tests the move deletes.")


class MovedAgentSerializer(MoveLossesSerializer):
    agent = AgentSerializer()
    workspace_id = serializers.UUIDField(source="agent.workspace_id", help_text="Where the agent is now.")
    not_recreated = serializers.DictField(child=Text(), help_text="By function name, why a tool could not be copied.")


class AgentDocumentSerializer(Serializer):
    """`********` stands for each secret."""

    format = serializers.ChoiceField([FORMAT])
    version = serializers.IntegerField(min_value=1, help_text=f"Of the format. This release reads up to {VERSION}.")
    agent = serializers.DictField(help_text="The fields that `POST agents/` takes.")
    tools = serializers.ListField(
        child=serializers.DictField(), help_text="With an outline of each one's `credential`."
    )
    properties = serializers.ListField(child=serializers.DictField())
    actions = serializers.ListField(child=serializers.DictField())
    needs = serializers.DictField(help_text="`integrations`, and `modelKey` if the original had a real model.")

    def to_internal_value(self, data: Mapping[str, Any]) -> Json:
        # The service reads its version first, since a newer document has keys that are unknown here.
        return dict(data) if "version" in data else super().to_internal_value(data)


class ExportQuerySerializer(Serializer):
    only_used = strict.BooleanField(
        default=False, help_text="Leave out the properties, actions and integrations that the agent does not use."
    )


class DuplicateSerializer(ExportQuerySerializer):
    target_key = strict.CharField(
        required=False, help_text="A read-write API key of the workspace that takes the copy. By default, this one."
    )


class MissingSerializer(Serializer):
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    name = Text(help_text="The header, credential, place, model or provider. It may be empty.")
    message = Text(help_text="In Spanish, as Studio shows it.")
    tool_id = serializers.UUIDField(source="tool.pk", allow_null=True)
    function_name = Text(source="tool.function_name", allow_null=True)
    action_id = serializers.UUIDField(source="action.pk", allow_null=True)


class AgentCopySerializer(Serializer):
    id = serializers.UUIDField()
    workspace_id = serializers.UUIDField()
    missing = MissingSerializer(many=True, help_text="The secrets to supply, and the other steps that remain.")
    notes = serializers.ListField(child=Text(), help_text="In Spanish: what was reused, renamed or left out.")

    def to_representation(self, agent: Agent) -> Json:
        checklist = {"missing": missing_from(agent), "notes": agent.checklist.get("notes", [])}
        return super().to_representation({"id": agent.pk, "workspace_id": agent.workspace_id, **checklist})


class AgentViewSet(ModelResource):
    model = Agent
    services = Services("agent", agent_create, agent_update, agent_delete)
    serializer_class = AgentSerializer
    filterset_class = AgentFilters
    descriptions = {"destroy": "Its tools and conversations stay. Customers of its channels wait for a person."}
    examples = {
        "create": {"name": "Ventas", "prompt": "Atiendes a los clientes de la tienda."},
        "partial_update": {"model": "simulator"},
        "import_document": {
            "format": FORMAT,
            "version": VERSION,
            "agent": {"name": "Ventas", "prompt": "Atiendes a los clientes de la tienda."},
            "tools": [],
            "properties": [{"codename": "dni", "label": "DNI", "type": "text"}],
            "actions": [],
            "needs": {},
        },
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
        agent, recreate, key = self.get_object(), self.values["recreate_tools"], self._target_key()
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
        return Response(MoveLossesSerializer(losses | {"tests": tests_lost_by_moving(agent)}).data)

    @action(detail=True)
    @Operation("exportAgent", "Export an agent", {200: AgentDocumentSerializer}, query=ExportQuerySerializer)
    def export(self, request: Request, pk: UUID) -> Response:
        """With its tools, and the workspace's properties and actions. It holds no secret, contact or conversation."""
        return Response(agent_export(agent=self.get_object(), plain_headers=self.can_write, **self.query))

    @action(["post"], detail=False, url_path="import")
    @Operation("importAgent", "Import an exported agent", {201: AgentCopySerializer}, body=AgentDocumentSerializer)
    def import_document(self, request: Request) -> Response:
        """All of the document or none of it. Equal tools, properties and actions that are already here are reused."""
        agent = agent_import(workspace=self.workspace, document=self.values, actor=self.actor)
        return Response(AgentCopySerializer(agent).data, 201)

    @action(["post"], detail=True)
    @Operation("duplicateAgent", "Duplicate an agent", {201: AgentCopySerializer}, body=DuplicateSerializer)
    def duplicate(self, request: Request, pk: UUID) -> Response:
        """Here the copy shares the original's tools. Into another workspace, it is an export and an import."""
        agent, key = self.get_object(), self._target_key() if "target_key" in self.values else None
        target, only_used = key.workspace if key else self.workspace, self.values["only_used"]
        with renaming(target="target_key"):
            copy = agent_duplicate(agent=agent, target=target, target_key=key, only_used=only_used, actor=self.actor)
        return Response(AgentCopySerializer(copy).data, 201)

    @action(detail=True)
    @Operation("getAgentChecklist", "List what a copy still lacks", {200: AgentCopySerializer})
    def checklist(self, request: Request, pk: UUID) -> Response:
        return Response(AgentCopySerializer(self.get_object()).data)

    def _target_key(self) -> ApiKey:
        if (key := api_key_authenticate(self.values["target_key"])) is None:
            raise refusal("target_key", "not_found", _("Esa clave no existe o fue revocada."))
        return key
