"""The account's approved templates, which are all that can be sent outside the window."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.cache import cache
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from agents.channels.meta.credentials import checking
from agents.channels.meta.reading import Node
from agents.channels.models import Channel
from agents.channels.protocol import Json
from agents.channels.whatsapp.account import listed
from agents.channels.whatsapp.client import client
from tools.rules.basics import clean_text
from workspaces.validation import Problems, refusal

_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_MAX_VALUE_CHARS = 1024
# A morning's reminders then ask Meta for the list once a minute, and not once each.
_REMEMBERED_SECONDS = 60


@dataclass(frozen=True)
class Template:
    name: str
    language: str
    category: str
    text: str
    """Its header, body and footer. Only the body has variables."""
    buttons: tuple[str, ...]
    is_named: bool

    @property
    def variables(self) -> list[str]:
        names = list(dict.fromkeys(_VARIABLE.findall(self.text)))
        return names if self.is_named else sorted(names, key=lambda name: (len(name), name))

    def values_of(self, parameters: Any) -> dict[str, str]:
        """From a list in the order of `variables`, or an object by their names."""
        if isinstance(parameters, list) and len(parameters) == len(self.variables):
            parameters = dict(zip(self.variables, parameters, strict=True))
        if not (isinstance(parameters, Mapping) and set(parameters) == set(self.variables)):
            message = _("La plantilla lleva exactamente estos valores: %(names)s.")
            names = ", ".join(self.variables) or _("ninguno")
            raise refusal("template.parameters", "invalid", message % {"names": names})
        values, problems = {}, Problems()
        for name in self.variables:
            with problems.at(f"template.parameters.{name}"):
                values[name] = _clean_value(parameters[name])
        problems.raise_if_any()
        return values

    def filled(self, values: Mapping[str, str]) -> str:
        """What the customer will see."""
        text = _VARIABLE.sub(lambda match: values[match[1]], self.text)
        return "\n\n".join(filter(None, [text, " ".join(f"[{title}]" for title in self.buttons)]))

    def content(self, values: Mapping[str, str]) -> Json:
        parameters = [
            {"type": "text", "text": value} | ({"parameter_name": name} if self.is_named else {})
            for name, value in values.items()
        ]
        components = {"components": [{"type": "body", "parameters": parameters}]} if parameters else {}
        return {"type": "template", "template": {"name": self.name, "language": {"code": self.language}, **components}}


def approved_templates(channel: Channel) -> list[Template]:
    """Those that we can fill, as Meta has them now."""
    with checking(NON_FIELD_ERRORS, _("Meta no dejó leer las plantillas. Revisa los permisos del token del canal.")):
        business_id = channel.settings["businessAccountId"]
        rows = list(listed(client(channel), business_id, "message_templates", status="approved", limit="100"))
    templates = sorted(map(_read, filter(_can_be_filled, rows)), key=lambda each: (each.name, each.language))
    cache.set(_key(channel), templates, _REMEMBERED_SECONDS)
    return templates


def find_template(channel: Channel, name: str, language: str) -> Template:
    for load in (lambda: cache.get(_key(channel), []), lambda: approved_templates(channel)):
        namesakes: dict[str, Template] = {each.language: each for each in load() if each.name == name}
        if language in namesakes:
            return namesakes[language]
    if namesakes:
        message = _("Esa plantilla está aprobada en estos idiomas: %(names)s.") % {"names": ", ".join(namesakes)}
        raise refusal("template.language", "not_found", message)
    message = _("No hay una plantilla aprobada con ese nombre, o lleva archivos o variables fuera de su cuerpo.")
    raise refusal("template.name", "not_found", message)


def forget_templates(channel: Channel) -> None:
    cache.delete(_key(channel))


def _key(channel: Channel) -> str:
    return f"whatsapp-templates:{channel.pk}"


def _can_be_filled(row: Node) -> bool:
    return _kind(row, "status") == "APPROVED" and all(map(_needs_no_component, row["components"]))


def _needs_no_component(part: Node) -> bool:
    match _kind(part):
        case "BODY" | "FOOTER":
            return True
        case "HEADER":
            return _kind(part, "format") in ("TEXT", "") and "{{" not in part["text"].text
        case "BUTTONS":
            plain = ("QUICK_REPLY", "PHONE_NUMBER", "URL")
            return all(_kind(button) in plain and "{{" not in button["url"].text for button in part["buttons"])
    return False


def _read(row: Node) -> Template:
    parts = {_kind(part): part for part in row["components"]}
    text = "\n\n".join(filter(None, (parts.get(name, Node())["text"].text for name in ("HEADER", "BODY", "FOOTER"))))
    return Template(
        name=row["name"].text,
        language=row["language"].text,
        category=row["category"].text.lower(),
        text=text,
        buttons=tuple(button["text"].text for button in parts.get("BUTTONS", Node())["buttons"]),
        is_named=_kind(row, "parameter_format") == "NAMED" or not all(map(str.isdecimal, _VARIABLE.findall(text))),
    )


def _kind(node: Node, key: str = "type") -> str:
    return node[key].text.upper()


def _clean_value(value: Any) -> str:
    # Meta refuses line breaks, tabs and runs of spaces.
    text = clean_text(str(value) if type(value) in (int, float) else value, _MAX_VALUE_CHARS)
    if not text:
        raise ValidationError(_("Este campo es obligatorio."), code="required")
    return " ".join(text.split())
