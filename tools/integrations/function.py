"""A native tool as a function that a model can call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tools.bounded_json import compact
from tools.calls.arguments import Arguments, checked_arguments, parse_arguments
from tools.calls.context import CallContext
from tools.calls.log import start_timeout
from tools.calls.results import (
    MAY_HAVE_ARRIVED,
    CallRefused,
    Result,
    cut,
    error_text,
    result_of_failure,
    result_of_response,
)
from tools.integrations.exchange import AccessDenied, Exchange, ServiceError, UnreadableAnswer
from tools.integrations.limits import CALL_TIMEOUT_MS
from tools.integrations.models import Connection, Problem
from tools.masking import Masker
from tools.models import Outcome, ToolCall
from tools.outbound import OutboundError
from workspaces.contacts.placeholders import placeholder_values
from workspaces.text import storable

_DENIALS = {
    Problem.TOKEN_REJECTED: "{service} rejected the business's token. An admin must reconnect it",
    Problem.SCOPE_MISSING: "The business's {service} token lacks a permission for this. An admin must grant it",
    Problem.UNPAID: "{service} has suspended access to this account for now. An admin must restore it",
}


@dataclass(frozen=True)
class Answer:
    """What a native tool tells the model, as JSON."""

    body: dict[str, Any]
    outcome: Outcome = Outcome.SUCCESS


@dataclass(frozen=True)
class NativeFunction:
    connection: Connection
    function_name: str
    name: str
    description: str
    parameters: dict[str, Any]
    required: list[str]
    run: Callable[[Connection, Arguments, Exchange, CallContext], Answer]
    writes: bool = False
    enabled: bool = True
    tool_id: None = None
    saves_to_contact: bool = False

    @property
    def provider(self) -> str:
        return self.connection.provider

    @property
    def asks_first(self) -> bool:
        return self.writes and self.connection.confirm_writes

    @property
    def version(self) -> str:
        return f"{self.connection.pk}:{self.asks_first}:{sorted(self.connection.calendar_ids)}"

    def schema(self) -> dict[str, Any]:
        return {"type": "object", "properties": self.parameters, "required": self.required}

    def prepare(self, arguments: str, context: CallContext) -> Arguments:
        return checked_arguments(self._declared(arguments), self.schema(), placeholder_values(context.contact))

    def execute(self, arguments: Arguments, record: ToolCall, context: CallContext) -> Result:
        timeout_ms = start_timeout(record, CALL_TIMEOUT_MS)
        exchange = Exchange(timeout_ms, record)
        try:
            result = self._attempt(arguments, exchange, context)
        except OutboundError as error:
            result = result_of_failure(error, writes=exchange.may_have_written, timeout_ms=timeout_ms)
        return replace(result, sent=result.sent or exchange.status is not None)

    def _declared(self, arguments: str) -> Arguments:
        """Models write an empty text for an argument that they mean to leave out."""
        given = parse_arguments(arguments)
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if name in self.parameters and value != ""}

    def _attempt(self, arguments: Arguments, exchange: Exchange, context: CallContext) -> Result:
        # The calls of a round share the loaded row, and each may move on to a newer token.
        connection = Connection.objects.filter(pk=self.connection.pk).first()
        service = self.connection.get_provider_display()
        if connection is None:
            raise CallRefused(Outcome.CREDENTIAL_ERROR, f"Nothing was sent: {service} is no longer connected")
        try:
            answer = self.run(connection, arguments, exchange, context)
        except AccessDenied as denial:
            connection.unless_token_changed().update(problem=denial.problem)
            return _failure(exchange, Outcome.CREDENTIAL_ERROR, _DENIALS[denial.problem].format(service=service))
        except ServiceError as error:
            if exchange.may_have_written:
                return _failure(exchange, Outcome.UNKNOWN, f"{service} returned {exchange.status}. {MAY_HAVE_ARRIVED}")
            if error.response.status == 429:
                return _failure(exchange, Outcome.RATE_LIMITED, f"{service} is busy. Try again in a few seconds")
            return result_of_response(error.response, Masker(exchange.secrets))
        except UnreadableAnswer:
            sentence = f"{service}'s answer could not be read"
            if exchange.may_have_written:
                return _failure(exchange, Outcome.UNKNOWN, f"{sentence}. {MAY_HAVE_ARRIVED}")
            return _failure(exchange, Outcome.HTTP_ERROR, sentence)
        _forget_solved_problem(connection, exchange)
        text = cut(storable(Masker(exchange.secrets).mask(compact(answer.body))))
        return Result(answer.outcome, text, status_code=exchange.status)


def _failure(exchange: Exchange, outcome: Outcome, sentence: str) -> Result:
    return Result(outcome, error_text(sentence), status_code=exchange.status)


def _forget_solved_problem(connection: Connection, exchange: Exchange) -> None:
    solved = exchange.may_have_written if connection.awaits_a_write else exchange.status
    if connection.problem and solved:
        connection.unless_token_changed().update(problem="")
