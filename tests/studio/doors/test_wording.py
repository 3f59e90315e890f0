"""Our messages are written in Spanish, so an installed catalogue that has one as an English key would rewrite it."""

import ast
import re

from django.template.base import Lexer, TokenType
from django.utils import translation

from tests.studio.doors.spanish import slips_in
from tests.support.source import source_files
from tests.support.stack import ROOT

_GETTEXT = re.compile(r"_|n?gettext(_lazy|_noop)?")
_IN_A_TAG = re.compile(r"""(?:^translate |_\()(["'])(.*?)\1""")
_BLOCK = re.compile(r"{% blocktranslate.*?%}(.*?){% (?:plural|endblocktranslate) %}", re.DOTALL)


def messages_in_code():
    for path in source_files():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and _GETTEXT.fullmatch(getattr(node.func, "id", "")):
                yield from (each.value for each in node.args if isinstance(each, ast.Constant))


def messages_in_templates():
    for path in (ROOT / "templates").rglob("*.html"):
        source = path.read_text()
        yield from _BLOCK.findall(source)
        for token in Lexer(source).tokenize():
            if token.token_type != TokenType.TEXT:
                yield from (message for _quote, message in _IN_A_TAG.findall(token.contents))


def test_our_messages_say_tu_and_no_installed_catalogue_rewrites_one():
    messages = {*messages_in_code(), *messages_in_templates()}

    with translation.override("es"):
        rewritten = {message: shown for message in messages if (shown := translation.gettext(message)) != message}
        assert translation.gettext("Home") == "Inicio"

    assert {"Agendar cita", "Zona horaria"} <= messages
    assert rewritten == {}
    assert [message for message in messages if slips_in(str(message))] == []
