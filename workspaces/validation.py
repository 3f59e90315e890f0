"""What every write service shares: collecting refusals, and saving only what is valid."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import IntegrityError, models, transaction
from django.utils.translation import gettext as _

from workspaces.text import tidy, validate_storable


def refusal(field: str, code: str, message: str) -> ValidationError:
    return ValidationError({field: [ValidationError(message, code=code)]})


class Problems:
    """Refusals by field, raised together so that a person fixes them in one go.

    A field inside a JSON value is named by its dotted path, such as `settings.parameters.0.name`.
    """

    def __init__(self) -> None:
        self._errors: dict[str, list[ValidationError]] = {}

    def __bool__(self) -> bool:
        return bool(self._errors)

    def __contains__(self, field: str) -> bool:
        return any(name == field or name.startswith(f"{field}.") for name in self._errors)

    def add(self, field: str, code: str, message: str) -> None:
        self._errors.setdefault(field, []).append(ValidationError(message, code=code))

    @contextmanager
    def at(self, field: str = NON_FIELD_ERRORS) -> Iterator[None]:
        """Record a ValidationError raised in the block, under `field` unless it names its own."""
        try:
            yield
        except ValidationError as error:
            by_field = error.error_dict if hasattr(error, "error_dict") else {field: error.error_list}
            for name, errors in by_field.items():
                self._errors.setdefault(name, []).extend(errors)

    def raise_if_any(self) -> None:
        if self._errors:
            raise ValidationError(self._errors)


def assign(instance: models.Model, changes: Mapping[str, Any], allowed: Collection[str], problems: Problems) -> None:
    """Copy changes to plain fields, trimming text and refusing unknown names and wrong types."""
    for name, value in changes.items():
        with problems.at(name):
            if name not in allowed:
                raise ValidationError(_("Este campo no existe o no se puede cambiar."), code="unknown")
            setattr(instance, name, _clean(instance._meta.get_field(name), value))


def _clean(field: Any, value: Any) -> Any:
    if isinstance(field, models.BooleanField) and not isinstance(value, bool):
        raise ValidationError(_("Debe ser verdadero o falso."), code="invalid")
    if isinstance(field, models.IntegerField) and not (type(value) is int or (value is None and field.null)):
        raise ValidationError(_("Debe ser un número entero."), code="invalid")
    if not isinstance(field, models.CharField | models.TextField):
        return value
    text = tidy(require_text("" if value is None else value))
    validate_storable(text)
    if value and field.choices and text not in (choices := dict(field.flatchoices)):
        raise not_one_of(choices)
    return text


def require_text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValidationError(_("Debe ser un texto."), code="invalid")
    return value


def not_one_of(choices: Collection[str]) -> ValidationError:
    message = _("Debe ser uno de estos valores: %(choices)s.") % {"choices": ", ".join(choices)}
    return ValidationError(message, code="invalid_choice")


def validate(instance: models.Model, problems: Problems) -> None:
    """Add the model's own refusals to those found so far, and raise them all."""
    refused = {field.name for field in instance._meta.fields if field.name in problems}
    with problems.at():
        # Each model's clean() words its unique rules by field; the constraints only settle races.
        instance.full_clean(exclude={"id", "workspace", *refused}, validate_constraints=False)
    problems.raise_if_any()


def save_valid(instance: models.Model, problems: Problems | None = None) -> None:
    validate(instance, Problems() if problems is None else problems)
    try:
        with transaction.atomic():
            instance.save()
    except IntegrityError:
        # Another write took a unique value after the check above; checking again names the field.
        validate(instance, Problems())
        raise


def refuse_stale(stored_version: int, expected_version: int | None) -> None:
    if expected_version is not None and expected_version != stored_version:
        raise stale_refusal()


def stale_refusal() -> ValidationError:
    return refusal(NON_FIELD_ERRORS, "stale", _("Alguien guardó otro cambio después de que abriste este formulario."))
