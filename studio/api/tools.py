from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from agents.links import tool_create_linked, tool_set_agents
from studio.api.base import Resource, operation
from studio.shapes.inputs import Input, as_choice, as_ids
from studio.shapes.schema import record, text
from studio.shapes.tool_settings import SETTINGS, SETTINGS_CHANGES
from studio.shapes.tools import AGENT_IDS, TOOL, TOOL_FIELDS, TOOL_TYPE, TOOLS, tools_with_links
from tools.models import Tool
from tools.services import tool_delete, tool_rotate_signing_secret, tool_update
from workspaces.scoping import writing_in

_FIELDS = {"type": as_choice(TOOL_TYPE), **TOOL_FIELDS, "agentIds": as_ids(AGENT_IDS)}
_EXAMPLE = {
    "name": "Consultar pedido",
    "functionName": "consultar_pedido",
    "description": "Busca un pedido del cliente por su número.",
    "settings": {
        "endpointUrl": "https://api.example.com/pedidos",
        "headers": {"Authorization": "Bearer your-token"},
        "parameters": [{"name": "numero", "type": "string", "required": True}],
    },
}
NEW_TOOL = Input(
    {**_FIELDS, "settings": SETTINGS}, ["name", "functionName", "description", "settings"], "NewTool", _EXAMPLE
)
_CHANGES = Input(
    {**_FIELDS, "settings": SETTINGS_CHANGES}, title="ToolChanges", example={"settings": {"timeoutMs": 8000}}
)
SIGNING_SECRET = record({"secret": text("Shown this once.")}, ["secret"], title="SigningSecret")


class ToolList(Resource):
    @operation("listTools", "List tools", {200: TOOLS.schema}, query=TOOLS.input)
    def get(self, request: Request) -> Response:
        return self.page(TOOLS, tools_with_links())

    @operation("createTool", "Create a tool", {201: TOOL.schema}, body=NEW_TOOL)
    def post(self, request: Request) -> Response:
        self.values.pop("type", None)
        agent_ids = self.values.pop("agent_ids", [])
        tool = tool_create_linked(
            workspace=self.caller.workspace, values=self.values, agent_ids=agent_ids, actor=self.caller.actor
        )
        return Response(TOOL.of(tool), 201)


class ToolDetail(Resource):
    @operation("getTool", "Read a tool", {200: TOOL.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(TOOL.of(Tool.objects.get(pk=pk)))

    @operation("updateTool", "Change a tool and its links", {200: TOOL.schema}, body=_CHANGES)
    def patch(self, request: Request, pk: UUID) -> Response:
        """`agentIds` replaces the links. If any part is refused, nothing changes."""
        self.values.pop("type", None)
        agent_ids = self.values.pop("agent_ids", None)
        with writing_in(self.caller.workspace.pk):
            tool = tool_update(tool=Tool.objects.get(pk=pk), changes=self.values, actor=self.caller.actor)
            if agent_ids is not None:
                tool_set_agents(tool=tool, agent_ids=agent_ids, actor=self.caller.actor)
        return Response(TOOL.of(tool))

    @operation("deleteTool", "Delete a tool", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Its calls stay in the log."""
        tool_delete(tool=Tool.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


class SigningSecret(Resource):
    @operation("rotateSigningSecret", "Make a new signing secret", {200: SIGNING_SECRET})
    def post(self, request: Request, pk: UUID) -> Response:
        """The previous secret keeps signing beside it for 24 hours. Only a tool with `settings.sign` signs."""
        return Response({"secret": tool_rotate_signing_secret(tool=Tool.objects.get(pk=pk), actor=self.caller.actor)})


urlpatterns = [
    path("tools/", ToolList.as_view(), name="api-tools"),
    path("tools/<uuid:pk>/", ToolDetail.as_view(), name="api-tool"),
    path("tools/<uuid:pk>/signing-secret/", SigningSecret.as_view(), name="api-tool-signing-secret"),
]
