"""The one error shape. Field messages are the services' own, in Spanish, as Studio shows them."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.core.exceptions import NON_FIELD_ERRORS, ObjectDoesNotExist, ValidationError
from django.db import InterfaceError, OperationalError

from studio.shapes.schema import Json, array, nullable, record, text, to_camel
from workspaces.text import storable

logger = logging.getLogger(__name__)

_FIELD_ERROR = {
    "field": nullable(text("A dotted path, such as `settings.parameters.0.name`. Null for the request as a whole.")),
    "code": text("Stable, such as `required`, `unknown`, `unique` or `out_of_range`."),
    "message": text("In Spanish, as Studio shows it."),
}
_ERROR = {
    "code": text("Stable, such as `invalid`, `not_found` or `rate_limited`."),
    "message": text("In English, for the developer."),
    "fields": array("Empty unless the code is `invalid`.", record(_FIELD_ERROR, _FIELD_ERROR)),
}
ERROR_SCHEMA = record({"error": record(_ERROR, _ERROR)}, ["error"], title="Error")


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


def field_errors(field: str | None, errors: Iterable[ValidationError]) -> list[Json]:
    return [field_error(field, error.code or "invalid", error.messages[0]) for error in errors]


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
    if isinstance(error, ValidationError):
        by_field = error.update_error_dict({})
        return invalid(*(item for name, errors in by_field.items() for item in field_errors(_path(name), errors)))
    if isinstance(error, ObjectDoesNotExist):
        return not_found()
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("A request could not use the database.", exc_info=error)
        message = "The database did not answer. Check whether the request took effect before retrying."
        return Refusal(503, "unavailable", message, headers={"Retry-After": "5"})
    logger.error("A request failed unexpectedly.", exc_info=error)
    return Refusal(500, "internal_error", "The server failed. Check whether the request took effect before retrying.")


def _path(name: str) -> str | None:
    if name == NON_FIELD_ERRORS:
        return None
    # Only the first part is a column; the rest are keys as the caller wrote them.
    column, dot, inside = name.partition(".")
    return to_camel(column) + dot + inside
