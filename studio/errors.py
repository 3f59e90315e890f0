"""The one error shape. Field messages are the services' own, in Spanish, as Studio shows them."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ObjectDoesNotExist, ValidationError
from django.db import InterfaceError, OperationalError
from rest_framework import exceptions

from workspaces.text import storable

logger = logging.getLogger(__name__)

Json = dict[str, Any]


class Refusal(Exception):
    def __init__(
        self, status: int, code: str, message: str, fields: Iterable[Json] = (), headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        self.body = {"error": {"code": code, "message": storable(message), "fields": list(fields)}}


def field_error(field: str | None, code: str, message: str) -> Json:
    return {"field": field and storable(field), "code": code, "message": storable(message)}


def invalid(*fields: Json) -> Refusal:
    return Refusal(400, "invalid", "The request was refused and nothing changed. See `fields`.", fields)


def not_found(message: str = "This workspace has no such object.") -> Refusal:
    return Refusal(404, "not_found", message)


@contextmanager
def renaming(**names: str) -> Iterator[None]:
    """For a service that knows a field by another name than the caller's."""
    try:
        yield
    except ValidationError as error:
        by_field = error.update_error_dict({})
        raise ValidationError({names.get(name, name): errors for name, errors in by_field.items()}) from None


def refusal_of(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, exceptions.ValidationError):
        details: Any = error.detail
        return invalid(*(field_error(name, each.code, str(each)) for name in details for each in details[name]))
    if isinstance(error, ValidationError):
        found = ((_path(name), each) for name, errors in error.update_error_dict({}).items() for each in errors)
        return invalid(*(field_error(path, each.code or "invalid", each.messages[0]) for path, each in found))
    if isinstance(error, ObjectDoesNotExist):
        return not_found()
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("A request could not use the database.", exc_info=error)
        message = "The database did not answer. Check whether the request took effect before retrying."
        return Refusal(503, "unavailable", message, headers={"Retry-After": "5"})
    logger.error("A request failed unexpectedly.", exc_info=error)
    return Refusal(500, "internal_error", "The server failed. Check whether the request took effect before retrying.")


def to_camel(name: str) -> str:
    return re.sub("_([a-z])", lambda match: match[1].upper(), name)


def _path(name: str) -> str | None:
    if name == NON_FIELD_ERRORS:
        return None
    # Only the first part is a column; the rest are keys as the caller wrote them.
    column, dot, inside = name.partition(".")
    return to_camel(column) + dot + inside
