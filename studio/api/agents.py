from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from agents.services import agent_create, agent_delete, agent_update
from studio.api.base import Resource, operation
from studio.shapes.agents import AGENT, AGENT_FIELDS, AGENT_TOOLS_SCHEMA, AGENTS, agent_tools
from studio.shapes.diagnostics import DIAGNOSTICS_SCHEMA, diagnostics
from studio.shapes.inputs import Input

_NEW = Input(AGENT_FIELDS, ["name"], "NewAgent", {"name": "Ventas", "prompt": "Atiendes a los clientes de la tienda."})
_CHANGES = Input(AGENT_FIELDS, title="AgentChanges", example={"model": "simulator"})


class AgentList(Resource):
    @operation("listAgents", "List agents", {200: AGENTS.schema}, query=AGENTS.input)
    def get(self, request: Request) -> Response:
        return self.page(AGENTS, Agent.objects.all())

    @operation("createAgent", "Create an agent", {201: AGENT.schema}, body=_NEW)
    def post(self, request: Request) -> Response:
        agent = agent_create(workspace=self.caller.workspace, values=self.values, actor=self.caller.actor)
        return Response(AGENT.of(agent), 201)


class AgentDetail(Resource):
    @operation("getAgent", "Read an agent", {200: AGENT.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(AGENT.of(Agent.objects.get(pk=pk)))

    @operation("updateAgent", "Change an agent", {200: AGENT.schema}, body=_CHANGES)
    def patch(self, request: Request, pk: UUID) -> Response:
        agent = agent_update(agent=Agent.objects.get(pk=pk), changes=self.values, actor=self.caller.actor)
        return Response(AGENT.of(agent))

    @operation("deleteAgent", "Delete an agent", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Its tools and conversations stay."""
        agent_delete(agent=Agent.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


class AgentTools(Resource):
    @operation("listAgentTools", "List an agent's tools", {200: AGENT_TOOLS_SCHEMA})
    def get(self, request: Request, pk: UUID) -> Response:
        """Its linked tools and the workspace's native ones. Disabled tools are listed, but not loaded."""
        return Response(agent_tools(Agent.objects.get(pk=pk)))


class AgentDiagnostics(Resource):
    @operation("diagnoseAgent", "Find why an agent would not call its tools", {200: DIAGNOSTICS_SCHEMA})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(diagnostics(Agent.objects.get(pk=pk)))


urlpatterns = [
    path("agents/", AgentList.as_view(), name="api-agents"),
    path("agents/<uuid:pk>/", AgentDetail.as_view(), name="api-agent"),
    path("agents/<uuid:pk>/tools/", AgentTools.as_view(), name="api-agent-tools"),
    path("agents/<uuid:pk>/diagnostics/", AgentDiagnostics.as_view(), name="api-agent-diagnostics"),
]
