from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from studio.api.base import Resource, operation
from studio.api.bodies import members_as_written
from studio.shapes.calls import CALL_RESULT
from studio.shapes.inputs import Input, Parsed, as_id, referenced
from studio.shapes.schema import identifier, mapping, nullable
from tools.direct_calls import run_start, run_wait
from tools.models import Source, Tool
from tools.rules.basics import clean_object
from workspaces.contacts.models import Contact

_RUN = Input(
    {
        "arguments": Parsed(mapping("As a model would send them. Defaults to none."), clean_object),
        "contactId": as_id(nullable(identifier("The contact that fills `{{contact.*}}` placeholders."))),
    },
    title="Run",
    example={"arguments": {"numero": "1042"}},
)


class ToolRun(Resource):
    @operation("runTool", "Call a tool's endpoint", {200: CALL_RESULT.schema}, body=_RUN)
    def post(self, request: Request, pk: UUID) -> Response:
        """Sends a real request, even for a disabled tool, and waits. A call that fails is a 200: read `outcome`."""
        tool = Tool.objects.get(pk=pk)
        contact_id = self.values.get("contact_id")
        record = run_start(
            workspace=self.caller.workspace,
            tool=tool,
            arguments=members_as_written(self.body_text)["arguments"] if "arguments" in self.values else "{}",
            contact=referenced(Contact, contact_id, "contactId") if contact_id else None,
            source=Source.API,
        )
        return Response(CALL_RESULT.of(run_wait(record)))


urlpatterns = [path("tools/<uuid:pk>/run/", ToolRun.as_view(), name="api-tool-run")]
