"""Finding the functions that a prompt names, without alarm over ordinary text. Pure functions."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from workspaces.text import fold, snake_case

_MAX_CANDIDATES = 300
_TYPO_CHARS = 2
_SIMILAR = 0.8
_SIMILAR_ENOUGH_TO_SUGGEST = 0.6

_WORD = re.compile(r"\w+(?:-\w+)*")
_CHUNK = re.compile(r"\{\{[^{}]{0,200}\}\}|\S+")
# A placeholder, URL, e-mail address, handle, hashtag, domain or file name.
_NOT_PROSE = re.compile(r"\{\{|://|@|#\w|\w\.[a-z]{2,5}\b")
_QUOTES = r"[\s`'\"«“*:]*"
_CALLED_A_FUNCTION = re.compile(rf"\b(funcion|funciones|herramienta|herramientas|function|tool){_QUOTES}$")
_TOLD_TO_CALL = re.compile(rf"\b((llam|ejecut|invoc|us|utiliz)(a|e|ar|as|ando)(\s+a)?|call|use){_QUOTES}$")
# `consultar_pedido` and `get_order` are actions; `fecha_entrega` and `primer_nombre` are data.
_STARTS_WITH_A_VERB = re.compile(
    r"(?!(primer|tercer|lugar|hogar|celular|titular|taller|mujer|ayer|alquiler|dolar|particular|familiar|estandar"
    r"|user|order|customer|member|number|owner|other|header|provider|per|after|super|tier|year|calendar)_)"
    r"([a-z]+(ar|er|ir)|get|create|update|delete|search|check|book|cancel|send|find|ghl)_"
)


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    called_a_function: bool
    told_to_call: bool
    in_code_marks: bool

    @property
    def is_code(self) -> bool:
        """Ordinary Spanish has no underscore, so `reservar` is a function only where the prompt marks it as one."""
        return "_" in self.text or self.called_a_function or self.told_to_call or self.in_code_marks


def words_of(prompt: str) -> list[Word]:
    return list(_words(prompt))


def unknown_functions(
    words: list[Word], functions: Collection[str], data_names: Collection[str]
) -> dict[str, str | None]:
    """Each word that is meant as a function but is none, with the nearest function if one is near."""
    found: dict[str, str | None] = {}
    candidates: dict[tuple[str, bool, bool, bool], Word] = {}
    for word in words:
        has_code_spelling = word.is_code or "-" in word.text or not word.text[1:].islower()
        if has_code_spelling and word.text not in functions and word.text not in data_names:
            candidates.setdefault((word.text, word.called_a_function, word.told_to_call, word.in_code_marks), word)
    for word in islice(candidates.values(), _MAX_CANDIDATES):
        name = snake_case(word.text)
        nearest = next(iter(difflib.get_close_matches(name, functions, 1, _SIMILAR_ENOUGH_TO_SUGGEST)), None)
        if _is_meant_as_function(word, name, nearest):
            found[word.text] = nearest
    return found


def rename(prompt: str, old: str, new: str) -> str:
    """Replace the word wherever it names a function, leaving URLs and the like alone."""
    pieces, position = [], 0
    for word in _words(prompt):
        if word.text == old and (word.is_code or "_" in new):
            pieces += [prompt[position : word.start], new]
            position = word.start + len(old)
    return "".join([*pieces, prompt[position:]])


def is_typo(word: str, function: str) -> bool:
    """Stricter than being similar: `cancelar_pedido` must never be "corrected" to `consultar_pedido`."""
    edits = difflib.SequenceMatcher(None, snake_case(word), function).get_opcodes()
    return (
        sum(max(end - start, to_end - to_start) for kind, start, end, to_start, to_end in edits if kind != "equal")
        <= _TYPO_CHARS
    )


def _is_meant_as_function(word: Word, name: str, nearest: str | None) -> bool:
    likeness = difflib.SequenceMatcher(None, name, nearest).ratio() if nearest else 0
    if "_" not in word.text:
        # `consultarPedido`, `consultar-pedido`, or a near miss that the prompt itself calls a function.
        marked = word.called_a_function or word.in_code_marks
        return likeness >= _SIMILAR and (marked or ("_" in name and (likeness == 1 or word.told_to_call)))
    if likeness >= _SIMILAR or word.called_a_function:
        return True
    # Capitals are how people write coupon codes and statuses.
    return not word.text.isupper() and (word.told_to_call or bool(_STARTS_WITH_A_VERB.match(name)))


def _words(prompt: str) -> Iterator[Word]:
    for chunk in _CHUNK.finditer(prompt):
        if _NOT_PROSE.search(chunk[0].partition("(")[0] or chunk[0]):
            continue
        for match in _WORD.finditer(chunk[0].partition("://")[0]):
            # Underscores at the ends are Markdown emphasis.
            text = match[0].strip("_")
            if not text[:1].isalpha():
                continue
            start = chunk.start() + match.start() + match[0].index(text)
            before, after = fold(prompt[max(0, start - 24) : start]), prompt[start + len(text) :][:2]
            called = bool(_CALLED_A_FUNCTION.search(before)) or (after.startswith("(") and after != "(s")
            yield Word(
                text, start, called, bool(_TOLD_TO_CALL.search(before)), before.endswith("`") and after[:1] == "`"
            )
