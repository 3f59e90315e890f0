"""An MCP tool as a function that a model can call. Only the exchange differs from an HTTP tool's."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from tools.bounded_json import compact, load, parse
from tools.calls.arguments import Arguments
from tools.calls.building import METADATA_HEADER, Plan, build_plan
from tools.calls.context import CallContext
from tools.calls.custom_http import Answer, CustomFunction, Exchange
from tools.calls.results import CallRefused, cut
from tools.locations import shown_location
from tools.masking import Masker
from tools.mcp.replies import Reply, text_of
from tools.mcp.schemas import mirrored_arguments, without_header_marks
from tools.mcp.session import SESSION_HEADER, HandshakeFailed, Message, Session, new_id
from tools.models import Outcome, Tool
from tools.outbound import Failure, OutboundError, Response
from tools.rules.mcp import NO_SESSION
from tools.rules.parameter_schema import declared_schema
from tools.rules.written_secrets import secrets_in
from tools.templating.placeholders import Values
from workspaces.contacts.placeholders import fill, placeholder_values
from workspaces.encryption import MASK

_MAX_REASON_CHARS = 2000


def function_of(tool: Tool) -> CustomFunction:
    return McpFunction(tool) if tool.is_mcp else CustomFunction(tool)


@dataclass(frozen=True)
class McpFunction(CustomFunction):
    def schema(self) -> dict[str, Any]:
        return without_header_marks(super().schema())

    def prepare(self, arguments: str, context: CallContext) -> Arguments:
        # Parsed first and filled afterwards, so that a contact's value cannot add a key.
        fixed = fill(_fixed_structures(self.tool.settings), placeholder_values(context.contact))
        return super().prepare(arguments, context) | fixed

    def plan(self, arguments: Arguments, metadata: Mapping[str, Any], values: Values) -> Plan:
        """Its body is the arguments alone. `ask` wraps them once it knows which protocol the server speaks."""
        return build_plan(self.tool.settings | {"metadataInBody": False}, arguments, metadata, values)

    def ask(self, exchange: Exchange, plan: Plan, shown: Plan) -> Answer:
        exchange.require_allowance()
        visit = exchange.with_secrets(replace(plan, headers={METADATA_HEADER: plan.headers[METADATA_HEADER]}))
        request_id = new_id()
        with closing(Session(visit.url, visit.headers, exchange.deadline)) as session:
            _open(session, exchange)
            logged = self._message(session, request_id, _without_fixed_secrets(shown, self.tool.settings))
            masked = {SESSION_HEADER: MASK} if session.id else {}
            exchange.log_sending(replace(shown, headers=logged.headers | masked, body=logged.body))
            reply = session.send(self._message(session, request_id, plan), read_only=not self.writes)
            # The session was lost. Only the server's word says that nothing ran, so a write is not sent again.
            if session.id and reply.response.status == 404 and not self.writes:
                session.close()
                with suppress(HandshakeFailed):
                    session.open()
                    reply = session.send(self._message(session, request_id, plan), read_only=True)
        return _answer_of(reply)

    def _message(self, session: Session, request_id: int, plan: Plan) -> Message:
        settings, arguments = self.tool.settings, parse(plan.body or "{}")
        params = {"name": settings["toolName"], "arguments": arguments}
        mirrored = mirrored_arguments(declared_schema(settings), arguments)
        message = session.message(request_id, "tools/call", params, mirrored)
        return replace(message, headers=plan.headers | message.headers)


def _fixed_structures(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fixed values are text. With no template to shape them, an object or a list is written as its JSON."""
    rules, found = declared_schema(settings).get("properties", {}), {}
    for row in settings.get("boundParameters", []):
        rule, text = rules.get(row["name"]), str(row["value"])
        if isinstance(rule, dict) and rule.get("type") != "string" and text.startswith(("{", "[")):
            with suppress(ValueError):
                found[row["name"]] = load(text)
    return found


def _without_fixed_secrets(plan: Plan, settings: Mapping[str, Any]) -> Plan:
    """Masked before they are wrapped, since one that is repeated in a header may be encoded there."""
    names = [found.name for found in secrets_in(settings) if found.setting == "boundParameters"]
    return replace(plan, body=compact(parse(plan.body or "{}") | dict.fromkeys(names, MASK)))


def _open(session: Session, exchange: Exchange) -> None:
    try:
        session.open()
    except OutboundError as error:
        raise OutboundError(error.kind, error.message, maybe_delivered=False) from None
    except HandshakeFailed as failure:
        exchange.forget_refused_token(failure.reply.response)
        raise _no_session(failure.reply, Masker(exchange.secrets)) from None


def _no_session(reply: Reply, masker: Masker) -> CallRefused:
    response = reply.response.readable()
    body = masker.mask(response.text, was_cut=response.truncated)
    reason = masker.mask(reply.error) or ("it is not an MCP server of a known version" if reply.is_2xx else body)
    sentence = f"{NO_SESSION}. Endpoint returned {response.status}: {cut(reason, limit=_MAX_REASON_CHARS)}"
    refusal = CallRefused(Outcome.API_ERROR if reply.is_2xx else Outcome.HTTP_ERROR, sentence)
    location = shown_location(reply.response, masker)
    refusal.result = replace(refusal.result, status_code=response.status, response_body=body, location=location)
    return refusal


def _answer_of(reply: Reply) -> Answer:
    """What the tool returned, as the body that an HTTP tool would have given."""

    def answer(text: str, *, is_error: bool = False, is_cut: bool = False) -> Answer:
        headers = {"Content-Type": "text/plain; charset=utf-8"}
        return Answer(Response(reply.response.status, headers, text.encode(errors="replace"), is_cut), is_error)

    if reply.error:
        return answer(reply.error, is_error=True)
    if not reply.is_2xx:
        return Answer(reply.response)
    if (result := reply.result) is not None:
        if result.get("resultType", "complete") != "complete":
            return answer("The tool did not finish: it asked for more input, which cannot be given", is_error=True)
        return answer(text_of(result), is_error=bool(result.get("isError")))
    if (start := reply.start_of_cut_result()) is not None:
        return answer(start, is_cut=True)
    raise OutboundError(
        Failure.CONNECTION, "The MCP server's response held no answer to the call", maybe_delivered=True
    )
