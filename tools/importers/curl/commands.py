"""Finding the cURL commands in pasted text."""

import re
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.curl.options import read_options
from tools.importers.curl.pasting import straightened, without_wrapping
from tools.importers.curl.request import CurlRequest
from tools.importers.curl.shell import Command, split_commands, too_long
from tools.importers.drafts import ImportResult, Skipped, UniqueNames, Unsupported
from tools.importers.limits import MAX_CURL_COMMANDS
from tools.rules.basics import shorten

_CURL = re.compile(r"(\S*/)?curl(\.exe)?", re.IGNORECASE)
_BEFORE_A_PROGRAM = re.compile(r"sudo|\w+=.*", re.DOTALL)
_OTHER_CLIENT = re.compile(r"^\s?(Invoke-WebRequest|Invoke-RestMethod|fetch(?=\()|wget)\b", re.MULTILINE)


def import_curl(text: str, *, for_form: bool) -> ImportResult:
    if (other := _OTHER_CLIENT.search(text)) and not re.search(r"\bcurl(\.exe)?\s", text):
        message = _("Esto es %(client)s, no cURL. En el navegador elige «Copiar como cURL (bash)».")
        raise ValidationError(message % {"client": other[1]}, code="not_curl")
    commands, notes = _as_typed_or_straightened(without_wrapping(text))
    result, names = ImportResult(), UniqueNames()
    for number, command in enumerate(commands, start=1):
        try:
            own_notes = list(notes)
            options = read_options(command.words[1:], own_notes)
            request = CurlRequest(command, own_notes, for_form=for_form)
            result.drafts.append(request.draft(options, names))
        except Unsupported as error:
            # By number, because the URL may hold a key.
            result.skipped.append(Skipped(_("Comando %(number)s") % {"number": number}, str(error)))
    return result


def _as_typed_or_straightened(text: str) -> tuple[list[Command], list[str]]:
    try:
        return _curl_commands(text)
    except ValidationError as error:
        if error.code == "curly":
            with suppress(ValidationError):
                commands, notes = _curl_commands(straightened(text))
                return commands, [_("Las comillas curvas y los guiones largos se leyeron como comunes."), *notes]
        raise


def _curl_commands(text: str) -> tuple[list[Command], list[str]]:
    commands, others = [], []
    for count, command in enumerate(split_commands(text), start=1):
        if count > MAX_CURL_COMMANDS:
            raise too_long()
        start = next((index for index, word in enumerate(command.words) if not _BEFORE_A_PROGRAM.fullmatch(word)), 0)
        if _CURL.fullmatch(command.words[start]):
            commands.append(Command(command.words[start:], command.variables))
        else:
            others.append(shorten(command.words[start].partition("=")[0]))
    if not commands:
        raise ValidationError(_("No hay ningún comando cURL: debe empezar con la palabra curl."), code="not_curl")
    ignored = _("Se ignoró lo que no es cURL: %(names)s.") % {"names": ", ".join(dict.fromkeys(others))}
    return commands, [ignored] if others else []
