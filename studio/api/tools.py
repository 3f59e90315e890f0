"""Tools: editing, running and importing them, and the log of their calls."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from agents.links import tool_create_linked, tool_set_agents
from studio.access.waiting import place_to_wait
from studio.api.base import ModelResource, Operation, Resource, Services
from studio.api.parsing import members_as_written
from studio.errors import Json, to_camel
from studio.serializers import calls, strict
from studio.serializers.base import SchemaField, Serializer, Text, referenced
from studio.serializers.schemas import REF
from studio.serializers.tools import ToolChangesSerializer, ToolFilters, ToolSerializer
from tools.direct_calls import run_start, run_wait
from tools.importers import FORMATS, ImportResult, import_text
from tools.importers.drafts import UniqueNames
from tools.importers.fetching import document_fetch, import_fetched
from tools.importers.mcp import MCP_FORMAT, import_offers, offers_fetch
from tools.mcp.checking import tool_check_server
from tools.mcp.review import Status, review_of
from tools.models import Credential, Source, Tool, ToolCall, ToolType
from tools.services import tool_delete, tool_rotate_signing_secret, tool_update
from workspaces.background.database import release_connection
from workspaces.contacts.models import Contact
from workspaces.scoping import writing_in
from workspaces.validation import refusal


class SigningSecretSerializer(Serializer):
    secret = Text(help_text="Shown this once.")


class RunSerializer(Serializer):
    arguments = strict.DictField(required=False, help_text="As a model would send them. Defaults to none.")
    contact_id = strict.UUIDField(
        required=False, allow_null=True, help_text="The contact that fills `{{contact.*}}` placeholders."
    )


class ServerCheckSerializer(Serializer):
    status = Text(help_text="`same`, `changed`, `gone`, or `failed` when the server gave no usable answer.")
    problem = Text(allow_null=True, help_text="Why this check failed, in Spanish. An earlier finding still stands.")
    changes = serializers.DictField(
        allow_null=True, help_text="When `changed`: the body of the PATCH that approves what the server says now."
    )


class ImportSourceSerializer(Serializer):
    format = strict.ChoiceField([*FORMATS, MCP_FORMAT], help_text="What `text` is.")
    text = strict.DocumentField(
        required=False,
        help_text="cURL commands, a Postman collection, a Swagger 2.0 or OpenAPI 3 document in JSON or YAML, or the "
        "URL of an MCP server.",
    )
    credential_id = strict.UUIDField(
        required=False, allow_null=True, help_text="For `mcp`: the credential that the server asks for."
    )
    url = strict.DocumentField(required=False, help_text="In place of `text`: a public HTTPS address to fetch it from.")
    base_url = strict.DocumentField(required=False, help_text="Stands for the document's own address of the API.")
    optional_fields = serializers.DictField(
        required=False,
        child=serializers.ListField(child=strict.DocumentField()),
        help_text="By a draft's `functionName`, those of its `otherFields` to add to it.",
    )


class AdviceSerializer(Serializer):
    function_name = Text(help_text="The draft that it is about.")
    notes = serializers.ListField(child=Text(), help_text="What to check before saving, in Spanish.")
    credential = serializers.DictField(
        allow_null=True, help_text="Add its secret, post it to `credentials/` and set the draft's `credentialId`."
    )
    headers_to_fill = serializers.ListField(child=Text(), help_text="Headers that the API requires. Add their values.")
    other_fields = serializers.ListField(child=Text(), help_text="The optional fields that a large operation offers.")


class SkippedSerializer(Serializer):
    name = Text(help_text="The command or operation.")
    reason = Text(help_text="In Spanish.")


class ImportResultSerializer(Serializer):
    drafts = serializers.ListField(
        child=SchemaField({"$ref": f"{REF}NewTool"}),
        help_text="Each can be posted to `tools/` as it is, unless it has `{{secret}}`, which needs its credential."
        " Headers hold what was pasted.",
    )
    advice = AdviceSerializer(many=True, help_text="One for each draft, in the same order.")
    skipped = SkippedSerializer(many=True, help_text="What could not become a tool.")


class ToolViewSet(ModelResource):
    model = Tool
    services = Services("tool", delete=tool_delete)
    serializer_class = ToolSerializer
    update_serializer_class = ToolChangesSerializer
    filterset_class = ToolFilters
    descriptions = {"partial_update": "`agentIds` replaces the links.", "destroy": "Its calls stay in the log."}
    examples = {
        "create": {
            "name": "Consultar pedido",
            "functionName": "consultar_pedido",
            "description": "Busca un pedido del cliente por su número.",
            "settings": {
                "endpointUrl": "https://api.example.com/pedidos",
                "headers": {"Authorization": "Bearer your-token"},
                "parameters": [{"name": "numero", "type": "string", "required": True}],
            },
        },
        "partial_update": {"settings": {"timeoutMs": 8000}},
        "run": {"arguments": {"numero": "1042"}},
        "import_drafts": {"format": "curl", "text": "curl 'https://api.example.com/pedidos?numero=1042'"},
    }

    def get_queryset(self) -> QuerySet[Tool]:
        return Tool.objects.prefetch_related("links") if self.action == "list" else Tool.objects.all()

    def perform_create(self, values: Json) -> Tool:
        values.setdefault("type", ToolType.CUSTOM_HTTP.value)
        agent_ids = values.pop("agent_ids", [])
        return tool_create_linked(workspace=self.workspace, values=values, agent_ids=agent_ids, actor=self.actor)

    def perform_update(self, tool: Tool, changes: Json) -> Tool:
        agent_ids = changes.pop("agent_ids", None)
        with writing_in(self.workspace.pk):
            tool = tool_update(tool=tool, changes=changes, actor=self.actor)
            if agent_ids is not None:
                tool_set_agents(tool=tool, agent_ids=agent_ids, actor=self.actor)
        return tool

    @action(["post"], detail=True, url_path="signing-secret")
    @Operation("rotateSigningSecret", "Make a new signing secret", {200: SigningSecretSerializer})
    def signing_secret(self, request: Request, pk: UUID) -> Response:
        """The previous secret keeps signing beside it for 24 hours. Only a tool with `settings.sign` signs."""
        return Response({"secret": tool_rotate_signing_secret(tool=self.get_object(), actor=self.actor)})

    @action(["post"], detail=True)
    @Operation("runTool", "Call a tool's endpoint", {200: calls.CallResultSerializer}, body=RunSerializer)
    def run(self, request: Request, pk: UUID) -> Response:
        """Sends a real request, even for a disabled tool, and waits. A call that fails is a 200: read `outcome`."""
        contact_id = self.values.get("contact_id")
        with place_to_wait(self.workspace.pk):
            record = run_start(
                workspace=self.workspace,
                tool=self.get_object(),
                arguments=members_as_written(self.body_text)["arguments"] if "arguments" in self.values else "{}",
                contact=referenced(Contact, contact_id, "contact_id") if contact_id else None,
                source=Source.API,
            )
            return Response(calls.CallResultSerializer(run_wait(record)).data)

    @action(["post"], detail=True, url_path="server-check")
    @Operation("checkToolServer", "Compare an MCP tool with its server", {200: ServerCheckSerializer})
    def server_check(self, request: Request, pk: UUID) -> Response:
        """Asks the server for its list of tools, and waits. What the model sees does not change."""
        with place_to_wait(self.workspace.pk):
            review = review_of(tool_check_server(tool=self.get_object()))
        changes = review.changes() if review.status is Status.CHANGED else None
        return Response({"status": review.status, "problem": review.problem or None, "changes": changes})

    @action(["post"], detail=False, url_path="import")
    @Operation("importTools", "Draft tools", {200: ImportResultSerializer}, body=ImportSourceSerializer)
    def import_drafts(self, request: Request) -> Response:
        """From cURL, OpenAPI, Postman or an MCP server. Saves nothing. A function name that is taken gets a number."""
        names = UniqueNames(Tool.objects.values_list("function_name", flat=True))
        release_connection()
        result, picks = self._imported(), self.values.get("optional_fields", {})
        drafts, advice = [], []
        for draft in result.drafts:
            named = {"functionName": names.claim(draft.values["function_name"])}
            try:
                draft = draft.adding(picks.get(named["functionName"], []))
            except ValidationError as error:
                raise ValidationError({"optional_fields": error.error_list}) from None
            drafts.append(_camel(draft.values) | named)
            extra = {"headersToFill": draft.headers_to_fill, "otherFields": draft.other_fields}
            credential = draft.credential and _camel(draft.credential)
            advice.append({**named, "notes": draft.notes, "credential": credential, **extra})
        return Response({"drafts": drafts, "advice": advice, "skipped": [asdict(each) for each in result.skipped]})

    def _imported(self) -> ImportResult:
        format, url, base_url = self.values["format"], self.values.get("url"), self.values.get("base_url")
        if url is not None and "text" in self.values:
            raise refusal("url", "invalid", _("Envía text o url, no ambos."))
        if format == MCP_FORMAT:
            return self._offered("text" if url is None else "url")
        if self.values.get("credential_id"):
            raise refusal("credential_id", "unknown", _("Solo el formato mcp usa una credencial."))
        if url is None:
            return import_text(format, self.values.get("text", ""), base_url=base_url)
        with place_to_wait(self.workspace.pk):
            text = document_fetch(workspace=self.workspace, url=url)
        return import_fetched(format, text, url=url, base_url=base_url)

    def _offered(self, url_field: str) -> ImportResult:
        url, credential_id = self.values.get(url_field, ""), self.values.get("credential_id")
        credential = referenced(Credential, credential_id, "credential_id") if credential_id else None
        try:
            with place_to_wait(self.workspace.pk):
                return import_offers(offers_fetch(workspace=self.workspace, url=url, credential=credential))
        except ValidationError as error:
            errors = {url_field if name == "url" else name: found for name, found in error.error_dict.items()}
            raise ValidationError(errors) from None


class ToolCallViewSet(ListModelMixin, RetrieveModelMixin, Resource):
    model = ToolCall
    filterset_class = calls.ToolCallFilters
    descriptions = {"retrieve": "With its request and its response."}

    def get_queryset(self) -> QuerySet[ToolCall]:
        return calls.call_summaries() if self.action == "list" else ToolCall.objects.all()

    def get_serializer_class(self) -> type[Serializer]:
        return calls.ToolCallSerializer if self.action == "list" else calls.ToolCallDetailSerializer


def _camel(values: Mapping[str, Any]) -> Json:
    return {to_camel(name): value for name, value in values.items()}
