"""The `confirm` setting, as it is checked on save."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_QUESTION_TEMPLATE_CHARS
from tools.rules.basics import clean_object, clean_text, refuse_unknown_keys, shorten
from tools.rules.parameter_schema import parameter_names
from tools.rules.templates import mistyped_placeholder
from tools.templating.placeholders import names_in, placeholders_in
from workspaces.validation import Problems

_PATH = "settings.confirm"


def clean_confirm(value: Any, problems: Problems) -> dict[str, str]:
    refuse_unknown_keys(clean_object(value), ("question",), _PATH, problems)
    question = ""
    with problems.at(f"{_PATH}.question"):
        question = _clean_question(value.get("question"))
    return {"question": question} if question else {}


def check_question_arguments(settings: Mapping[str, Any], problems: Problems) -> None:
    declared = parameter_names(settings)
    for name in names_in(settings.get("confirm"), "arg"):
        if name not in declared:
            message = _("«%(name)s» no es un parámetro de esta herramienta. Agrégalo o corrige el nombre.")
            problems.add(f"{_PATH}.question", "unknown_placeholder", message % {"name": shorten(name)})


def _clean_question(value: Any) -> str:
    question = clean_text("" if value is None else value, MAX_QUESTION_TEMPLATE_CHARS)
    is_foreign = any(found.source not in ("arg", "contact") or found.escaped for found in placeholders_in(question))
    if is_foreign or mistyped_placeholder(question):
        message = _("La pregunta solo admite marcadores como {{arg.fecha}} y {{contact.firstName}}.")
        raise ValidationError(message, code="unknown_placeholder")
    return question
