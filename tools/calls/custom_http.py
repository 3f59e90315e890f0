"""A custom HTTP tool as a function that a model can call."""

import json
import time
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import quote

from django.utils import timezone

from tools.calls.allowance import require_allowance, within_allowance
from tools.calls.arguments import Arguments, dropped_arguments, tool_arguments
from tools.calls.building import Plan, build_plan, metadata_header, require_contact_values, with_query
from tools.calls.confirming import named_contact_values, question_of, require_agreement
from tools.calls.context import CallContext
from tools.calls.idempotency import idempotency_key, key_for
from tools.calls.log import record_sending, start_timeout
from tools.calls.ownership import Owner
from tools.calls.redirects import redirect_target
from tools.calls.results import CallRefused, Result, result_of_failure, result_of_response
from tools.calls.saving import save_response
from tools.calls.signing import SIGNATURE_HEADER, signature_headers
from tools.credentials.authorizing import authorize
from tools.credentials.tokens import CredentialError, forget_access_token
from tools.http_client import send
from tools.limits import MAX_REDIRECTS
from tools.masking import Masker, secrets_in_headers
from tools.models import Credential, CredentialKind, Source, Tool, ToolCall
from tools.outbound import OutboundError, Request, Response
from tools.rules.headers import header_value
from tools.rules.parameter_schema import model_schema
from tools.rules.urls import origin_of, own_query_keys
from tools.rules.written_secrets import masks_in, secret_texts
from tools.templating.placeholders import Values, names_in, templates_of, uses_secret
from workspaces.contacts.models import Contact
from workspaces.contacts.placeholders import PLACEHOLDER, placeholder, placeholder_values
from workspaces.contacts.values import plain_text
from workspaces.encryption import MASK


class Answer(NamedTuple):
    response: Response
    is_error: bool = False
    """A failure, whatever its status."""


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

    @property
    def saves_to_contact(self) -> bool:
        return bool(self.tool.settings.get("saveToContact"))

    @property
    def asks_first(self) -> bool:
        return "confirm" in self.tool.settings

    @property
    def version(self) -> str:
        return f"{self.tool.pk}:{self.tool.version}"

    def builds_on(self, other: "CustomFunction", arguments: str) -> bool:
        """Whether a call with these arguments would use a value that `other` saves to the contact."""
        return not _contact_names(self.tool.settings, arguments).isdisjoint(other.tool.settings["saveToContact"])

    def schema(self) -> dict[str, Any]:
        return model_schema(self.tool.settings)

    def prepare(self, arguments: str, context: CallContext) -> Arguments:
        settings, credential = self.tool.settings, self.tool.credential
        require_contact_values(settings, _contact_values(context.contact), asks=context.has_customer)
        checked = tool_arguments(arguments, settings, placeholder_values(context.contact))
        return _without_credential_key(checked, settings, credential)

    def execute(self, arguments: Arguments, record: ToolCall, context: CallContext) -> Result:
        tool = self.tool
        metadata = _metadata(tool, context)
        key = idempotency_key(tool, arguments, record, context)
        values = _values(context, key)
        shown = self.plan(arguments, metadata, replace(values, secret=MASK))
        if self.asks_first and context.has_customer:
            require_allowance(tool, record)
            contact = named_contact_values(tool.settings, values.contact)
            question = question_of(tool, arguments, contact, context.workspace.zone)
            require_agreement(context, question, arguments, contact)

        timeout_ms = start_timeout(record, tool.timeout_ms)
        exchange = Exchange(tool, record, metadata, deadline=time.monotonic() + timeout_ms / 1000)
        plan = shown
        if uses_secret(tool.settings):
            plan = self.plan(arguments, metadata, replace(values, secret=exchange.placeholder_secret()))
        try:
            response, is_error = self.ask(exchange, plan, shown)
        except OutboundError as error:
            return result_of_failure(error, writes=tool.writes, timeout_ms=timeout_ms)
        exchange.forget_refused_token(response)
        masker = Masker(exchange.secrets)
        result = result_of_response(
            response,
            masker,
            tool.settings.get("responseFilter"),
            error_when=tool.settings.get("errorWhen"),
            owner=_owner(tool, values, context.workspace.country),
            is_error=is_error,
        )
        if self.saves_to_contact and result.is_good_response:
            # A cut body may still parse, as half of a number does.
            body = "" if response.truncated else result.response_body
            return replace(result, saved=save_response(tool, body, masker, context))
        return result

    def plan(self, arguments: Arguments, metadata: Mapping[str, Any], values: Values) -> Plan:
        return build_plan(self.tool.settings, arguments, metadata, values)

    def ask(self, exchange: "Exchange", plan: Plan, shown: Plan) -> Answer:
        """`shown` is `plan` with the mask for `{{secret}}`. Raises OutboundError."""
        return Answer(exchange.run(plan, shown))


def preview_request(tool: Tool, arguments: str, contact: Contact | None = None) -> Plan:
    """The request as the log would show it, with its secrets masked. Sends and stores nothing.

    `tool` may be a draft, and `arguments` is JSON text. Without a contact, its placeholders stay as they are written.
    Raises CallRefused where a call would send nothing.
    """
    settings = tool.settings
    context = CallContext(tool.workspace, Source.TEST, timezone.now(), contact)
    as_written = {name: placeholder(name) for name in _contact_names(settings, arguments)}
    checked = tool_arguments(arguments, settings, placeholder_values(contact) if contact else as_written)
    checked = _without_credential_key(checked, settings, tool.credential)
    values = _values(context, key_for(tool, checked, tool.pk))
    values = replace(values, contact=values.contact if contact else as_written, secret=MASK)
    plan = build_plan(settings, checked, _metadata(tool, context), values)
    return _as_logged(tool, plan, [SIGNATURE_HEADER] if settings.get("sign") else [])


class Exchange:
    """Adds the secrets to a plan, logs it, sends it, and follows redirects if the tool does."""

    def __init__(self, tool: Tool, record: ToolCall, metadata: dict[str, Any], deadline: float) -> None:
        self._tool, self._record, self._metadata, self.deadline = tool, record, metadata, deadline
        if masks_in(tool.settings):
            raise CredentialError("A secret of this tool has not been filled in")
        custom_headers = tool.header_values.reveal() if tool.header_values else {}
        self.authorization = authorize(tool.credential, tool.settings["endpointUrl"], deadline)
        self._secret_headers = _over(custom_headers, self.authorization.headers)
        self._added_secrets = [*secrets_in_headers(custom_headers), *self.authorization.secrets]

    @property
    def secrets(self) -> list[str]:
        return [*self._added_secrets, *secret_texts(self._tool.settings)]

    def placeholder_secret(self) -> str:
        if not self.authorization.placeholder:
            raise CredentialError("The tool has no credential of the kind that fills in its secret")
        return self.authorization.placeholder

    def run(self, plan: Plan, shown: Plan) -> Response:
        request = self.with_secrets(plan)
        self.log_sending(shown, [name for name in request.headers if name.startswith(SIGNATURE_HEADER)])
        response = send(request, self.deadline)
        return self._follow(request, response) if self._tool.settings.get("followRedirects") else response

    def require_allowance(self) -> None:
        if "maxCallsPerContactPerHour" in self._tool.settings:
            require_allowance(self._tool, self._record)

    def log_sending(self, shown: Plan, signature_names: Iterable[str] = ()) -> None:
        shown = _as_logged(self._tool, shown, signature_names)
        with within_allowance(self._tool, self._record):
            record_sending(
                self._record,
                method=shown.method,
                url=shown.url,
                headers=shown.headers,
                body=shown.body or "",
                read_only=not self._tool.writes,
                dropped_arguments=dropped_arguments(self._record.arguments, self._tool.settings),
            )

    def forget_refused_token(self, response: Response) -> None:
        if response.status == 401 and self._tool.credential and self.authorization.access_token:
            forget_access_token(self._tool.credential, self.authorization.access_token)

    def with_secrets(self, plan: Plan) -> Request:
        url = with_query(plan.url, self.authorization.query)
        body = None if plan.body is None else plan.body.encode()
        signatures = signature_headers(self._tool, self._record, self._metadata, method=plan.method, url=url, body=body)
        self._added_secrets += signatures.values()
        headers = _all_headers(plan, self._secret_headers, signatures)
        return Request(plan.method, url, headers, body, read_only=not self._tool.writes)

    def _follow(self, request: Request, response: Response) -> Response:
        home, at_home = origin_of(request.url), True
        for _hop in range(MAX_REDIRECTS):
            target = redirect_target(request.method, request.url, response)
            if target is None:
                break
            # Once another origin has chosen the URL, coming back does not earn the secrets again.
            at_home = at_home and origin_of(target) == home
            if not at_home and Masker(self._added_secrets).mask(target) != target:
                break
            try:
                plan = Plan("GET", target, metadata_header(self._metadata), None)
                request = self.with_secrets(plan) if at_home else Request("GET", target, {})
                response = send(request, self.deadline)
            except CallRefused:
                break
            except OutboundError as error:
                # That there was a redirect at all could tell the model that someone else's record exists.
                if "ownerCheck" in self._tool.settings:
                    break
                raise OutboundError(error.kind, f"After a redirect: {error.message}", maybe_delivered=True) from None
        return response


def _without_credential_key(
    arguments: Arguments, settings: Mapping[str, Any], credential: Credential | None
) -> Arguments:
    """An argument named as the credential's query key would take its place."""
    if credential is None or credential.kind != CredentialKind.QUERY:
        return arguments
    if templates_of(settings) and credential.key_name not in settings.get("queryParameters", []):
        return arguments
    return {name: value for name, value in arguments.items() if name != credential.key_name}


def _values(context: CallContext, idempotency_key: str) -> Values:
    call = {
        "idempotencyKey": idempotency_key,
        "conversationId": context.conversation_id and str(context.conversation_id),
        "now": f"{timezone.now():%Y-%m-%dT%H:%M:%SZ}",
    }
    return Values(contact=context.agreed.contact if context.agreed else _contact_values(context.contact), call=call)


def _contact_names(settings: Mapping[str, Any], arguments: str) -> set[str]:
    return {*PLACEHOLDER.findall(json.dumps(settings) + arguments), *names_in(templates_of(settings), "contact")}


def _contact_values(contact: Contact | None) -> dict[str, Any]:
    return {**contact.values_by_codename(), "id": str(contact.pk)} if contact else {}


def _owner(tool: Tool, values: Values, country: str) -> Owner | None:
    if (check := tool.settings.get("ownerCheck")) is None:
        return None
    [name] = names_in(check["equals"], "contact")
    return Owner(check["path"], name, plain_text(values.contact[name]), country)


def _as_logged(tool: Tool, plan: Plan, signature_names: Iterable[str]) -> Plan:
    """A masked plan, with a mask for each secret that is added to it. No secret is decrypted to make it."""
    credential, written = tool.credential, Masker(secret_texts(tool.settings))
    url, body = written.mask(plan.url), plan.body and written.mask(plan.body)
    if uses_secret(tool.settings):
        url, body = url.replace(quote(MASK), MASK), body and body.replace(quote(MASK), MASK)
    if credential and credential.kind == CredentialKind.QUERY and credential.key_name not in own_query_keys(url):
        url = with_query(url, {credential.key_name: ""}) + MASK
    from_credential = {credential.header_name: MASK} if credential and credential.header_name else {}
    secret_headers = _over(tool.settings.get("headers", {}), from_credential)
    return Plan(plan.method, url, _all_headers(plan, secret_headers, dict.fromkeys(signature_names, MASK)), body)


def _over(headers: Mapping[str, str], winners: Mapping[str, str]) -> dict[str, str]:
    return {**{name: value for name, value in headers.items() if not header_value(winners, name)}, **winners}


def _all_headers(plan: Plan, secret_headers: Mapping[str, str], signatures: Mapping[str, str]) -> dict[str, str]:
    own = {name: value for name, value in plan.headers.items() if not header_value(secret_headers, name)}
    return {**secret_headers, **own, **signatures}


def _metadata(tool: Tool, context: CallContext) -> dict[str, Any]:
    return {
        "agentId": context.agent_id and str(context.agent_id),
        "conversationId": context.conversation_id and str(context.conversation_id),
        "influencerId": str(context.workspace.pk),
        "toolId": str(tool.pk),
        "toolName": tool.name,
        "functionName": tool.function_name,
    }
