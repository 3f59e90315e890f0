"""Stands in for a model when there is none: the person types the calls."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from django.utils.translation import gettext as _

from .examples import BLANK, simulator_command
from .protocol import Answer, CustomerText, FunctionCall, FunctionResult, FunctionSpec, Note, Prompt
from .repair import CallIds

MAX_QUOTED_CHARACTERS = 600
MAX_LISTED_FUNCTIONS = 10

# No line of valid JSON starts with a slash, so arguments can span lines.
COMMAND = re.compile(r"^[^\S\n]*/([^\s{]+)", re.MULTILINE)
# Angle quotes come second, since Spanish text uses them inside strings.
KEYBOARD_REPAIRS = (str.maketrans("“”„‟\u00a0", '"""" '), str.maketrans("“”„‟«»\u00a0", '"""""" '))


def answer(prompt: Prompt) -> Answer:
    prompt = replace(prompt, entries=[entry for entry in prompt.entries if not isinstance(entry, Note)])
    last = prompt.entries[-1] if prompt.entries else None
    if isinstance(last, FunctionResult):
        return Answer(_report(prompt))
    commands = _commands(last.text) if isinstance(last, CustomerText) else []
    if not commands:
        return Answer(_instructions(prompt.functions))
    if not prompt.allow_calls:
        return Answer(_("No puedo hacer más llamadas en este turno. Envía el comando en un mensaje nuevo."))
    if any(BLANK in arguments for _name, arguments in commands):
        message = _("No envié nada. Cambia cada %(blank)s por un valor real, o quita ese argumento si es opcional.")
        return Answer(message % {"blank": BLANK})
    ids = CallIds(prompt.entries)
    return Answer("", tuple(FunctionCall(ids.claim(), name, arguments) for name, arguments in commands))


def _commands(text: str) -> list[tuple[str, str]]:
    parts = COMMAND.split(text)
    return [(name, _arguments(typed.strip())) for name, typed in zip(parts[1::2], parts[2::2], strict=True)]


def _arguments(typed: str) -> str:
    for candidate in (typed, *(typed.translate(table) for table in KEYBOARD_REPAIRS)):
        try:
            json.loads(candidate)
        except (ValueError, RecursionError):
            continue
        return candidate
    return typed or "{}"


def _report(prompt: Prompt) -> str:
    names = {call.id: call.name for entry in prompt.entries if isinstance(entry, Answer) for call in entry.calls}
    latest = list(takewhile(lambda entry: isinstance(entry, FunctionResult), reversed(prompt.entries)))
    return "\n\n".join(
        _quote(names.get(result.call_id, _("La función")), result)
        for result in reversed(latest)
        if isinstance(result, FunctionResult)
    )


def _quote(name: str, result: FunctionResult) -> str:
    content = result.content.strip() or _("(sin contenido)")
    if len(content) > MAX_QUOTED_CHARACTERS:
        content = content[:MAX_QUOTED_CHARACTERS] + "…"
    template = (
        _("%(name)s devolvió un error:\n%(content)s") if result.is_error else _("%(name)s respondió:\n%(content)s")
    )
    return template % {"name": name, "content": content}


def _instructions(functions: Sequence[FunctionSpec]) -> str:
    opening = _("Soy el simulador: no tengo IA y no entiendo texto libre.")
    if not functions:
        return opening + " " + _("Este agente no tiene herramientas activas. Agrega una para probarla aquí.")
    lines = [opening + " " + _("Para llamar a una herramienta, envía una línea como estas:"), ""]
    lines += [simulator_command(spec) for spec in functions[:MAX_LISTED_FUNCTIONS]]
    if others := functions[MAX_LISTED_FUNCTIONS:]:
        lines += ["", _("También puedes usar: %(names)s") % {"names": ", ".join(f"/{spec.name}" for spec in others)}]
    return "\n".join(lines)
