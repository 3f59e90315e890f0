"""Wording the question that a customer is asked before a call is sent."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, tzinfo
from typing import Any

from django.utils.dateformat import format as format_date
from django.utils.text import camel_case_to_spaces, capfirst
from django.utils.translation import gettext as _

from tools.templating.placeholders import OMITTED, Values, as_text, render

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d.*)?", re.ASCII)
_DAY = r"l j \d\e F \d\e Y"


def written_question(template: str, arguments: Mapping[str, Any], contact: Mapping[str, Any], zone: tzinfo) -> str:
    """The admin's own question. Empty if it was nothing but an argument that was left out."""
    values = Values(
        arg={name: readable(value, zone) for name, value in arguments.items()},
        contact={name: readable(value, zone) for name, value in contact.items()},
    )
    text = render(template, values)
    return "" if text is OMITTED else text.strip()


def listed_question(title: str, values: Mapping[str, Any], zone: tzinfo) -> str:
    """What is to be done, and then one line for each value, under its label."""
    lines = [_("¿Confirmas «%(title)s»?") % {"title": _one_line(title)}]
    lines += [f"• {_one_line(label)}: {readable(value, zone)}" for label, value in values.items()]
    return "\n".join(lines)


def label_of(name: str) -> str:
    return capfirst(camel_case_to_spaces(name).replace("_", " ").strip()) or name


def readable(value: Any, zone: tzinfo) -> str:
    """All of the value, on one line."""
    if isinstance(value, bool):
        return _("sí") if value else _("no")
    if value is None or value in ("", [], {}):
        return _("(vacío)")
    if isinstance(value, datetime):
        return _moment(value, zone)
    if isinstance(value, dict):
        return ", ".join(f"{_one_line(label_of(key)).lower()}: {_nested(item, zone)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(_nested(item, zone) for item in value)
    if isinstance(value, str) and (match := _ISO_DATE.fullmatch(value)):
        with suppress(ValueError, OverflowError):
            if match["time"]:
                return _moment(datetime.fromisoformat(value), zone)
            return format_date(date.fromisoformat(value), _DAY).lower()
    return _one_line(as_text(value))


def _nested(value: Any, zone: tzinfo) -> str:
    text = readable(value, zone)
    return f"({text})" if value and isinstance(value, dict | list) else text


def _moment(moment: datetime, zone: tzinfo) -> str:
    """A time with an offset is shown as the business's clocks will read then."""
    local = moment.astimezone(zone) if moment.tzinfo else moment
    return f"{format_date(local.date(), _DAY).lower()}, {local:%H:%M}" + (f":{local:%S}" if local.second else "")


def _one_line(text: str) -> str:
    """A line break in a value could pass for another of the question's lines, and a direction mark reorders it."""
    return " ".join("".join(char for char in text if unicodedata.category(char) != "Cf").split())
