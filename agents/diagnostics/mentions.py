"""Finding the functions that a prompt names, without alarm over ordinary text. Pure functions."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from workspaces.text import fold, snake_case

# How prompts speak of functions and of data. These patterns read folded text: lower case, without accents.
_MARKS = r"[\s`'\"«“*_\[{@]*$"

# What comes just before a word.
_CALLED_A_FUNCTION = re.compile(rf"\b(funcion(es)?|functions?|(herramientas?|tools?)[\s*]*:?){_MARKS}")
# "Tu función: reservas" is the agent's role, so this cue needs a word that is spelt as code.
_LISTED_AS_A_FUNCTION = re.compile(rf"\b(funcion(es)?|functions?)[\s*]*:{_MARKS}")
_TOLD_TO_CALL = re.compile(rf"\b((llam|ejecut|invoc|invoqu)(a|e|ar|as|ando)(\s+a)?|call){_MARKS}")
_TOLD_TO_USE = re.compile(rf"\b(us|utiliz|utilic)(a|e|ar|as|ando){_MARKS}")
_CALLED_DATA = re.compile(
    r"\b((campo|parametro|argumento|variable|propiedad|etiqueta|estado|valor|codigo|cupon|clave|usuario|field)(e?s)?"
    rf"|alias|instagram|tiktok|status|devuelve|trae|incluye|contiene|returns)(\s+(es|son|sea|is))?:?{_MARKS}"
)

# What comes just after: `(numero)` is an argument list; `(s)`, `(opcional)` and `(de 9 a 18)` are remarks.
_ARGUMENTS = re.compile(
    r"\((?!(e?s|as?|opcional|obligatorio|requerido|entero|texto|booleano|string|number|boolean)[,)])"
    r"\s*([){\"']|\.\.\.|[a-z]\w*\s*[,=:)])"
)

# A list and not the endings -ar, -er and -ir, which `bazar_central` and `alquiler_anual` have too.
_VERBS = (
    "abrir|activar|actualizar|agendar|agregar|anadir|anotar|anular|aplicar|asignar|avisar|borrar|buscar|calcular"
    "|cambiar|cancelar|cargar|cerrar|chequear|cobrar|comprobar|confirmar|consultar|cotizar|crear|derivar|desactivar"
    "|descargar|devolver|editar|eliminar|emitir|enviar|escalar|facturar|generar|guardar|iniciar|leer|listar|mandar"
    "|modificar|mostrar|notificar|obtener|pagar|pedir|procesar|programar|quitar|rastrear|reagendar|recomendar"
    "|registrar|renovar|reprogramar|reservar|revisar|sacar|solicitar|traer|transferir|validar|ver|verificar"
    "|add|book|cancel|check|create|delete|fetch|find|get|ghl|list|lookup|schedule|search|send|update"
)
# A verb and its object. `check_in` and `cancelar_antes_de` are times.
_ACTION_NAME = re.compile(rf"({_VERBS})_(?!(in|out|antes|despues|desde|hasta|\d+)(_|$))")
# Spanish puts the noun first, and English last.
_DATA_NAME = re.compile(
    r"^(fecha|hora|id|url|numero|nro|nombre|codigo|total|monto|cantidad|tipo|direccion|telefono|email|es|tiene)_"
    r"|_(id|url|date|time|at|name|number|code|total|amount|type|\d+)$"
)

# Letters that sound alike in Spanish, each with the one that stands for its group.
_SAME_SOUND = (("v", "b"), ("z|c(?=[ei])", "s"), ("qu|k", "c"), ("g(?=[ei])", "j"), ("(?<!c)h", ""), (r"(.)\1", r"\1"))
_VERB_ENDING = re.compile(r"([aeo][sn]?|[aei]r(l[aeo]s?|[mts]e|a[sn]?|e)?|[ai]d[ao]s?|[aei]mos|ando|iendo|s)?$")
_MIN_SOUND_CHARS = 6

MAX_UNKNOWN_FUNCTIONS = 20
# Comparing two names is slow, and diagnosis runs while a person types.
_MAX_COMPARISONS = 20_000
_END_CHARS = 3
_CUE_CHARS = 32
_TYPO_CHARS = 2
_SIMILAR = 0.8
_SIMILAR_ENOUGH_TO_SUGGEST = 0.6

# Text copied from a document as Markdown has `\_` for each underscore.
_WORD = re.compile(r"[^\W_](?:(?:-|(?:\\?_)+)?[^\W_])*")
_CHUNK = re.compile(r"\{\{[^{}]{0,200}\}\}|\S+")
# A contact placeholder, URL, e-mail address, domain or file name. Any other dot is a full stop with no space after it.
_NOT_PROSE = re.compile(
    r"\{\s*(?i:contacto?|cliente)\.|://|\w@|\w\.[a-z]{2,12}[./?]\w"
    r"|\w\.(com|net|org|app|io|ar|cl|co|es|mx|pe|uy|pdf|docx?|xlsx?|csv|txt|md|json|html?|php|png|jpe?g|mp[34]|zip)\b"
)


class Cue(Enum):
    """What the text around a word says that it is."""

    NONE = auto()
    FUNCTION = auto()
    TO_CALL = auto()
    TO_USE = auto()
    DATA = auto()


@dataclass(frozen=True)
class Word:
    text: str
    cue: Cue
    in_code_marks: bool
    span: tuple[int, int] = field(compare=False)

    @property
    def is_code(self) -> bool:
        """Ordinary Spanish has no underscore, so `reservar` is a function only where the prompt marks it as one."""
        return "_" in self.text or self.cue not in (Cue.NONE, Cue.DATA) or self.in_code_marks


def words_of(prompt: str) -> list[Word]:
    return list(_words(prompt))


def unknown_functions(
    words: list[Word], functions: Collection[str], data_names: Collection[str]
) -> dict[str, str | None]:
    """Each word that is meant as a function but is none, with the nearest function if one is near."""
    found: dict[str, str | None] = {}
    lookalikes = _Lookalikes(functions)
    by_sound = {_sound(name): name for name in functions if "_" not in name and len(name) >= _MIN_SOUND_CHARS}
    for word in dict.fromkeys(words):
        if len(found) == MAX_UNKNOWN_FUNCTIONS:
            break
        if any(word.text in known for known in (functions, data_names, found)):
            continue
        if by_sound and (meant := by_sound.get(_sound(word.text))) and _is_misspelling(word, meant):
            found[word.text] = meant
            continue
        has_code_spelling = word.is_code or "-" in word.text or not word.text[1:].islower()
        if not has_code_spelling:
            continue
        name = snake_case(word.text)
        similar = lookalikes.nearest(name)
        if _is_meant_as_function(word, name, similar):
            found[word.text] = similar or _nearest(name, functions, _SIMILAR_ENOUGH_TO_SUGGEST)
    return found


def rename(prompt: str, old: str, new: str) -> str:
    """Replace the word wherever it names a function, leaving URLs and the like alone."""
    pieces, position = [], 0
    for word in _words(prompt):
        if word.text == old and (word.is_code or "_" in new or _is_misspelling(word, new)):
            pieces += [prompt[position : word.span[0]], new]
            position = word.span[1]
    return "".join([*pieces, prompt[position:]])


def is_typo(word: str, function: str) -> bool:
    """Stricter than being similar: `cancelar_pedido` must never be "corrected" to `consultar_pedido`."""
    edits = difflib.SequenceMatcher(None, snake_case(word), function).get_opcodes()
    return (
        sum(max(end - start, to_end - to_start) for kind, start, end, to_start, to_end in edits if kind != "equal")
        <= _TYPO_CHARS
    )


class _Lookalikes:
    """Compares a name only with functions that start or end as it does, so a pasted catalogue costs little."""

    def __init__(self, functions: Collection[str]) -> None:
        self.comparisons_left = _MAX_COMPARISONS
        self.by_start, self.by_end = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for function in functions:
            self.by_start[function[:_END_CHARS]].add(function)
            self.by_end[function[-_END_CHARS:]].add(function)

    def nearest(self, name: str) -> str | None:
        candidates = self.by_start[name[:_END_CHARS]] | self.by_end[name[-_END_CHARS:]]
        self.comparisons_left -= len(candidates)
        return _nearest(name, candidates, _SIMILAR) if candidates and self.comparisons_left >= 0 else None


def _nearest(name: str, functions: Collection[str], cutoff: float) -> str | None:
    return next(iter(difflib.get_close_matches(name, functions, 1, cutoff)), None)


def _is_meant_as_function(word: Word, name: str, similar: str | None) -> bool:
    if word.cue is Cue.DATA:
        return "_" in name and similar is not None and is_typo(name, similar)
    if "_" not in word.text:
        if similar is None:
            return word.cue is Cue.FUNCTION and word.in_code_marks
        # A near miss that the prompt itself marks as a function, or `consultarPedido` and `consultar-pedido`.
        marked = word.cue is Cue.FUNCTION or word.in_code_marks
        marked = marked or (word.cue is not Cue.NONE and _is_slip_in_stem(word.text, similar))
        return marked or ("_" in name and (name == similar or word.cue is not Cue.NONE))
    if similar or word.cue is Cue.FUNCTION:
        return True
    if word.text.isupper():
        # Capitals are how people write coupon codes and statuses.
        return False
    # A prompt tells the model to use a response's fields as well as functions.
    is_used = word.cue is Cue.TO_USE and not _DATA_NAME.search(name)
    return word.cue is Cue.TO_CALL or is_used or bool(_ACTION_NAME.match(name))


def _is_misspelling(word: Word, function: str) -> bool:
    """`reserbar` is no Spanish word, so it needs no cue. `Reservar` and `reservár` are just prose."""
    return word.cue is not Cue.DATA and fold(word.text) != function and _sound(word.text) == _sound(function)


def _sound(text: str) -> str:
    text = fold(text)
    for letters, sound in _SAME_SOUND:
        text = re.sub(letters, sound, text)
    return text


def _is_slip_in_stem(text: str, function: str) -> bool:
    """In "usa resevar", but not in "usa reservas", which is another form of the word."""
    stem, function_stem = (_VERB_ENDING.sub("", fold(name), count=1) for name in (text, function))
    return text.islower() and "_" not in function and stem != function_stem and is_typo(text, function)


def _words(prompt: str) -> Iterator[Word]:
    # Character by character, so that positions in it are positions in the prompt.
    folded = prompt.translate({ord(char): fold(char)[:1] or char for char in set(prompt)})
    for chunk in _CHUNK.finditer(prompt):
        head = chunk[0].partition("(")[0]
        if _NOT_PROSE.search(head):
            continue
        readable = head if _NOT_PROSE.search(chunk[0]) else chunk[0]
        for match in _WORD.finditer(prompt, chunk.start(), chunk.start() + len(readable)):
            text, (start, end) = match[0].replace("\\", ""), match.span()
            if text[0].isalpha():
                before, after = folded[max(0, start - _CUE_CHARS) : start], folded[end : end + _CUE_CHARS]
                yield Word(text, _cue(text, before, after), before[-1:] == after[:1] == "`", (start, end))


def _cue(text: str, before: str, after: str) -> Cue:
    if _CALLED_A_FUNCTION.search(before) or ("_" in text and _LISTED_AS_A_FUNCTION.search(before)):
        return Cue.FUNCTION
    if _TOLD_TO_CALL.search(before):
        return Cue.TO_CALL
    # A handle, a hashtag or another product's template variable.
    if before.rstrip().endswith("{{") or before.endswith(("@", "#")) or _CALLED_DATA.search(before):
        return Cue.DATA
    if _ARGUMENTS.match(after):
        return Cue.FUNCTION
    return Cue.TO_USE if _TOLD_TO_USE.search(before) else Cue.NONE
