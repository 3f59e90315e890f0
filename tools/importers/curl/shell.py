"""Splitting pasted text into commands and words as a shell would, expanding nothing.

`shlex` knows neither `$'...'` nor line continuations, and cannot tell `"$TOKEN"` from `'$filter'`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.limits import MAX_CURL_COMMANDS, MAX_CURL_WORDS
from workspaces.text import storable

_EXPANSION = r"\$(?:env:)?[A-Za-z_]\w*|\$\{[^{}]*\}|\$\([^()]*\)|`[^`]*`"
_CMD_VARIABLE = r"%[A-Za-z_]{3,}%"
_TEMPLATE = r"\{\{[^{}]*\}\}|<[A-Za-z_][\w -]*>"
BLANK = re.compile(f"{_EXPANSION}|{_CMD_VARIABLE}|{_TEMPLATE}")

_PIECE = re.compile(
    rf"""(?P<continuation>\\[^\S\n]*\n(?:>[ ])?)
    |(?P<space>[^\S\n]+|(?<!\S)\\[ ]|(?<!\S)\#[^\n]*)
    |'(?P<single>[^']*)'
    |\$'(?P<ansi>(?:[^'\\]|\\.)*+)'
    |\$?"(?P<double>(?:[^"\\]|\\.)*+)"
    |(?P<expansion>{_EXPANSION})
    |\\(?P<escaped>.)
    |(?P<heredoc><<(?!<))
    |(?P<redirect>(?:(?<!\S)[0-9&])?>>?&?|<<<|<(?![A-Za-z_][\w-]*>))
    |(?P<end>[\n;]|\|\|?|&&|&(?!\S))
    |(?P<open_quote>['"])
    |(?P<curly>[“”‘’]|(?<!\S)[–—])
    |(?P<plain><[\w-]+>|[^\s'"\\$`<>|;&“”‘’]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(rf'\\\n|\\([$`"\\])|({_EXPANSION})')
_ANSI_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|([0-3]?[0-7]{1,2})|(.))", re.DOTALL)
_ANSI_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"\\": b"\\", b"'": b"'", b'"': b'"'}
_CMD = re.compile(r'[ \t]\^[ \t]*\n|curl(?:\.exe)? (?:--url )?\^"')
_CMD_ESCAPE = re.compile(r"\^[ \t]*\n(\n?)|(?<=%)\^|\^(\W)|([$`])")
# Older browsers write a quote inside quotes twice, for cmd.
_DOUBLED_QUOTES = re.compile(r'(?<=\s)"(\{""(?:[^"]|"")*+)"')
_POWERSHELL = re.compile(r"[ \t]`[ \t]*\n")


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)

    def blanks_in(self, text: str) -> list[str]:
        """What stands for a value in `text`: this command's variables, Postman's `{{token}}`, a manual's `<token>`."""
        return [found for found in BLANK.findall(text) if found in self.variables or found[0] in "{<"]


def split_commands(text: str) -> Iterator[Command]:
    text = _DOUBLED_QUOTES.sub(lambda match: '"' + match[1].replace('""', '\\"') + '"', text)
    if is_cmd := bool(_CMD.search(text)):
        text = _CMD_ESCAPE.sub(_unescape_cmd, text)
    elif _POWERSHELL.search(text):
        text = _POWERSHELL.sub(" ", text).replace('`"', '\\"')
    current, cmd_variables = Command(), set(re.findall(_CMD_VARIABLE, text) if is_cmd else ())
    for line in _lines(text):
        # Copying often loses the backslashes, and no command starts with an option or a URL.
        if not line.words[0].startswith(("-", "https://", "http://")) and current.words:
            yield current
            current = Command()
        current.words += line.words
        if len(current.words) > MAX_CURL_WORDS:
            raise too_long()
        current.variables |= line.variables
        if cmd_variables:
            current.variables.update(cmd_variables.intersection(re.findall(_CMD_VARIABLE, " ".join(line.words))))
    if current.words:
        yield current


def too_long() -> ValidationError:
    message = _("Se admiten hasta %(commands)s comandos, de hasta %(words)s opciones y valores cada uno.")
    return ValidationError(message % {"commands": MAX_CURL_COMMANDS, "words": MAX_CURL_WORDS}, code="too_many")


def _unescape_cmd(match: re.Match[str]) -> str:
    char = match[1] or match[2] or match[3] or ""
    return f"\\{char}" if char in ("$", "`") else char


def _lines(text: str) -> Iterator[Command]:
    line, is_file_name = Command(), False
    word: list[str] = []
    for piece in _PIECE.finditer(text + "\n\n"):
        kind = piece.lastgroup or ""
        if kind in ("heredoc", "open_quote", "curly"):
            raise _unreadable(kind, text.count("\n", 0, piece.start()) + 1)
        if kind in ("space", "redirect", "end"):
            if word and not is_file_name:
                line.words.append("".join(word))
            if len(line.words) > MAX_CURL_WORDS:
                raise too_long()
            is_file_name = kind == "redirect" or (kind == "space" and is_file_name and not word)
            word = []
            if kind == "end" and line.words:
                yield line
                line = Command()
        elif kind != "continuation":
            word.append(_unquoted(kind, piece[kind], line.variables))


def _unquoted(kind: str, text: str, variables: set[str]) -> str:
    def inside_double_quotes(match: re.Match[str]) -> str:
        if match[2]:
            variables.add(match[2])
        return match[1] or match[2] or ""

    if kind == "double":
        return _IN_DOUBLE_QUOTES.sub(inside_double_quotes, text)
    if kind == "ansi":
        return storable(_ANSI_ESCAPE.sub(_ansi_bytes, text.encode()).decode(errors="replace"))
    if kind == "expansion":
        variables.add(text)
    return text


def _ansi_bytes(match: re.Match[bytes]) -> bytes:
    hexadecimal, code_point, octal, letter = match.groups()
    if code_point:
        return chr(int(code_point, 16)).encode(errors="replace")
    if letter:
        return _ANSI_LETTERS.get(letter, match[0])
    return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8)])


def _unreadable(kind: str, line: int) -> ValidationError:
    messages = {
        "heredoc": _("La línea %(line)s usa un heredoc (<<). Escribe el cuerpo en el comando, con -d '…'."),
        "open_quote": _("Hay una comilla sin cerrar en la línea %(line)s. Revisa que el comando esté completo."),
        "curly": _("La línea %(line)s tiene comillas curvas o un guion largo. Usa comillas rectas y guiones comunes."),
    }
    return ValidationError(messages[kind] % {"line": line}, code=kind)
