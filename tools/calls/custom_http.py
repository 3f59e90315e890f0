"""A custom HTTP tool as a function that a model can call."""

import json
import time
import uuid
from dataclasses import dataclass
from typing import Any

from tools.calls.allowance import within_allowance
from tools.calls.arguments import Arguments, tool_arguments
from tools.calls.building import Plan, build_plan, metadata_header, with_query
from tools.calls.context import CallContext
from tools.calls.log import record_sending, start_timeout
from tools.calls.redirects import redirect_target
from tools.calls.results import CallRefused, Result, result_of_failure, result_of_response
from tools.calls.signing import signature_headers
from tools.credentials.authorizing import authorize, forget_access_token
from tools.http_client import send
from tools.limits import MAX_REDIRECTS
from tools.masking import Masker, secrets_in_headers
from tools.models import CredentialKind, Tool, ToolCall
from tools.outbound import OutboundError, Request, Response
from tools.rules.headers import header_value
from tools.rules.parameter_schema import model_schema
from tools.rules.urls import origin_of
from workspaces.contacts.placeholders import placeholder_values
from workspaces.encryption import MASK


@dataclass(frozen=True)
class CustomFunction:
    tool: Tool

    @property
    def function_name(self) -> str:
        return self.tool.function_name

    @property
    def name(self) -> str:
        return self.tool.name

    @property
    def description(self) -> str:
        return self.tool.description

    @property
    def tool_id(self) -> uuid.UUID:
        return self.tool.pk

    @property
    def enabled(self) -> bool:
        return self.tool.enabled

    @property
    def writes(self) -> bool:
        return self.tool.writes

    def schema(self) -> dict[str, Any]:
        return model_schema(self.tool.settings)

    def prepare(self, arguments: str, context: CallContext) -> Arguments:
        checked = tool_arguments(arguments, self.tool.settings, placeholder_values(context.contact))
        if (credential := self.tool.credential) and credential.kind == CredentialKind.QUERY:
            checked.pop(credential.key_name, None)
        return checked

    def execute(self, arguments: Arguments, record: ToolCall, context: CallContext) -> Result:
        tool = self.tool
        metadata = _metadata(tool, context)
        plan = build_plan(tool.settings, arguments, metadata)
        if tool.writes:
            plan.headers["Idempotency-Key"] = _idempotency_key(tool, arguments, context.turn_id or record.pk)

        timeout_ms = start_timeout(record, tool.timeout_ms)
        exchange = _Exchange(tool, record, metadata, deadline=time.monotonic() + timeout_ms / 1000)
        try:
            response = exchange.run(plan)
        except OutboundError as error:
            return result_of_failure(error, writes=tool.writes, timeout_ms=timeout_ms)
        if response.status == 401 and tool.credential:
            forget_access_token(tool.credential)
        return result_of_response(response, Masker(exchange.secrets), tool.settings.get("responseFilter"))


class _Exchange:
    """Adds the secrets to a plan, logs it, sends it, and follows redirects if the tool does."""

    def __init__(self, tool: Tool, record: ToolCall, metadata: dict[str, Any], deadline: float) -> None:
        self._tool, self._record, self._metadata, self._deadline = tool, record, metadata, deadline
        custom_headers = tool.header_values.reveal() if tool.header_values else {}
        authorization = authorize(tool.credential, tool.settings["endpointUrl"], deadline)
        self._secret_headers = {
            name: value for name, value in custom_headers.items() if not header_value(authorization.headers, name)
        } | authorization.headers
        self._secret_query = authorization.query
        self.secrets = [*secrets_in_headers(custom_headers), *authorization.secrets]

    def run(self, plan: Plan) -> Response:
        request = self._with_secrets(plan)
        shown_headers = {
            name: value if plan.headers.get(name) == value else MASK for name, value in request.headers.items()
        }
        # All that the secrets can add to the URL is one `name=value` pair.
        shown_url = request.url if request.url == plan.url else f"{request.url.rpartition('=')[0]}={MASK}"
        with within_allowance(self._tool, self._record):
            record_sending(self._record, method=plan.method, url=shown_url, headers=shown_headers, body=plan.body or "")
        response = send(request, self._deadline)
        return self._follow(request, response) if self._tool.settings.get("followRedirects") else response

    def _with_secrets(self, plan: Plan) -> Request:
        url = with_query(plan.url, self._secret_query)
        body = None if plan.body is None else plan.body.encode()
        signatures = signature_headers(self._tool, self._record, self._metadata, method=plan.method, url=url, body=body)
        self.secrets += signatures.values()
        own = {name: value for name, value in plan.headers.items() if not header_value(self._secret_headers, name)}
        return Request(plan.method, url, {**self._secret_headers, **own, **signatures}, body)

    def _follow(self, request: Request, response: Response) -> Response:
        home, at_home = origin_of(request.url), True
        for _hop in range(MAX_REDIRECTS):
            target = redirect_target(request.method, request.url, response)
            if target is None:
                break
            # Once another origin has chosen the URL, coming back does not earn the secrets again.
            at_home = at_home and origin_of(target) == home
            if not at_home and Masker(self.secrets).mask(target) != target:
                break
            try:
                plan = Plan("GET", target, metadata_header(self._metadata), None)
                request = self._with_secrets(plan) if at_home else Request("GET", target, {})
                response = send(request, self._deadline)
            except CallRefused:
                break
            except OutboundError as error:
                raise OutboundError(error.kind, f"After a redirect: {error.message}", maybe_delivered=True) from None
        return response


def _metadata(tool: Tool, context: CallContext) -> dict[str, Any]:
    return {
        "agentId": context.agent_id and str(context.agent_id),
        "conversationId": context.conversation_id and str(context.conversation_id),
        "influencerId": str(context.workspace.pk),
        "toolId": str(tool.pk),
        "toolName": tool.name,
        "functionName": tool.function_name,
    }


def _idempotency_key(tool: Tool, arguments: dict[str, Any], occasion: uuid.UUID) -> str:
    return str(uuid.uuid5(occasion, json.dumps([str(tool.pk), arguments], sort_keys=True)))
