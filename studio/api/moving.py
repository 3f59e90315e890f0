from uuid import UUID

from django.urls import path
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from agents.moving import agent_move, tools_lost_by_moving
from studio.api.base import Resource, operation
from studio.errors import field_error, invalid, renaming
from studio.shapes.agents import AGENT
from studio.shapes.inputs import Input, as_boolean, as_text
from studio.shapes.schema import Shape, array, boolean, identifier, mapping, record, text
from workspaces.api_keys import api_key_authenticate

_LOST_TOOL = Shape(
    "LostTool",
    {
        "functionName": text("The name that the model calls."),
        "name": text("The name that people see."),
        "isNative": boolean("It comes from a connection, so it cannot be re-created."),
    },
)
_LOSSES = {"lostTools": array("The tools that stay behind.", _LOST_TOOL.schema)}
_MOVED = Shape(
    "MovedAgent",
    {
        "agent": AGENT.schema,
        "workspaceId": identifier("Where the agent is now."),
        **_LOSSES,
        "notRecreated": mapping("By function name, why a definition could not be copied.", {"type": "string"}),
    },
    agent=lambda move: AGENT.of(move.agent),
    workspaceId=lambda move: move.agent.workspace_id,
    lostTools=lambda move: [_LOST_TOOL.of(tool) for tool in move.lost],
)
_MOVE = Input(
    {
        "targetKey": as_text(text("A read-write API key of the workspace that takes the agent.")),
        "recreateTools": as_boolean(boolean("Copy its custom tools there, disabled and without secrets.")),
    },
    ["targetKey"],
    "Move",
)


class AgentMove(Resource):
    @operation("previewAgentMove", "List what a move would lose", {200: record(_LOSSES, _LOSSES, title="MoveLosses")})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response({"lostTools": [_LOST_TOOL.of(tool) for tool in tools_lost_by_moving(Agent.objects.get(pk=pk))]})

    @operation("moveAgent", "Move an agent to another workspace", {200: _MOVED.schema}, body=_MOVE)
    def post(self, request: Request, pk: UUID) -> Response:
        """Its tools, conversations and contacts stay behind. From then on only the target's keys reach it."""
        agent = Agent.objects.get(pk=pk)
        if (key := api_key_authenticate(self.values["target_key"])) is None:
            raise invalid(field_error("targetKey", "not_found", _("Esa clave no existe o fue revocada.")))
        with renaming(target="targetKey"):
            move = agent_move(
                agent=agent,
                target=key.workspace,
                target_key=key,
                recreate_tools=self.values.get("recreate_tools", False),
                actor=self.caller.actor,
            )
        return Response(_MOVED.of(move))


urlpatterns = [path("agents/<uuid:pk>/move/", AgentMove.as_view(), name="api-agent-move")]
