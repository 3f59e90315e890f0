"""The requests of one native call or check: one deadline, one log row, and at most one write that takes effect."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.utils import timezone

from tools.calls.log import record_sending
from tools.calls.results import CallRefused
from tools.http_client import seconds_left, send
from tools.integrations.models import Problem
from tools.models import ToolCall
from tools.outbound import Failure, OutboundError, Request, Response
from workspaces.encryption import MASK

Value = TypeVar("Value")


class ServiceError(Exception):
    """The service answered with a status that is not a success."""

    def __init__(self, response: Response) -> None:
        super().__init__(response.status)
        self.response = response


class AccessDenied(Exception):
    """Nothing will work until an admin sees to the problem."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class UnreadableAnswer(Exception):
    """A success whose body is not what the service documents."""


class Exchange:
    def __init__(self, timeout_ms: int, record: ToolCall | None = None) -> None:
        self.deadline = time.monotonic() + timeout_ms / 1000
        self.secrets: set[str] = set()
        self.status: int | None = None
        # The write left, and the service has not said no.
        self.may_have_written = False
        self._record = record
        self._write_is_logged = False

    def send(
        self,
        request: Request,
        *,
        secret_headers: Mapping[str, str],
        write: bool = False,
        interpret: Callable[[Response], Response] = lambda response: response,
    ) -> Response:
        """The log row names the latest request, or the write once there is one."""
        self.secrets.update(value.partition(" ")[2] for value in secret_headers.values())
        if self._record and (write or not self._write_is_logged):
            self._log(self._record, request, secret_headers)
            self._write_is_logged = write
        try:
            response = send(replace(request, headers={**request.headers, **secret_headers}), self.deadline)
        except OutboundError as error:
            self.may_have_written |= write and error.maybe_delivered
            raise
        response = interpret(response)
        if write or not self._write_is_logged:
            self.status = response.status
        self.may_have_written |= write and not 300 <= response.status < 500
        return response

    def ends_at(self) -> datetime:
        return timezone.now() + timedelta(seconds=seconds_left(self.deadline))

    def pause(self, seconds: float) -> None:
        """Wait, or time out if the deadline comes first."""
        left = seconds_left(self.deadline)
        time.sleep(min(seconds, left))
        if seconds >= left:
            raise timed_out()

    def _log(self, record: ToolCall, request: Request, secret_headers: Mapping[str, str]) -> None:
        headers = {**request.headers, **dict.fromkeys(secret_headers, MASK)}
        body = (request.body or b"").decode()
        try:
            record_sending(record, method=request.method, url=request.url, headers=headers, body=body)
        except CallRefused:
            raise timed_out() from None


def timed_out() -> OutboundError:
    return OutboundError(Failure.TIMEOUT, "The service did not answer in time")


def read_json(response: Response, read: Callable[[Any], Value]) -> Value:
    if not 200 <= response.status < 300:
        raise ServiceError(response)
    try:
        return read(json.loads(response.text))
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise UnreadableAnswer from None


def text_of(value: Any) -> str:
    """For an id or a token in an answer, which may come as a number but never empty."""
    if not isinstance(value, str | int) or not str(value).isprintable() or value == "":
        raise ValueError
    return str(value)
