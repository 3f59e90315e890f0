"""Telling a plain yes or no from any other message. The lists are short on purpose: a doubtful yes sends nothing."""

import re

from workspaces.text import fold

_YES = (
    "sí|dale|ok|okay|okey|oki|vale|confirmo|lo confirmo|confirmado|confirmar|de acuerdo|claro|claro que sí|correcto|"
    "perfecto|por supuesto|adelante|acepto|sim|pode|pode ser|com certeza|perfeito|yes|yep|yeah|sure|confirm|confirmed|"
    "i confirm|go ahead|👍|👌|✅"
)
_NO = "no|nop|nope|não|mejor no|👎"
_COURTESY = (
    "por favor|porfa|gracias|muchas gracias|mil gracias|obrigado|obrigada|muito obrigado|muito obrigada|please|thanks|"
    "thank you|🙏|😊|🙂"
)
_MAX_CHARS = 100
# Closing marks, and what only colours an emoji. A question mark is not among them.
_IGNORED = re.compile("[.,;!¡\ufe0f\u200b-\u200f\U0001f3fb-\U0001f3ff]")
# Not a consonant inside a word: Valle is a place and a surname, and no yes.
_DRAWN_OUT = re.compile(r"([aeiou])\1+|(\w)\2+\b")
_WORD = re.compile(r"\w+|\S")


def plain_answer(text: str) -> bool | None:
    """True for nothing but a yes, False for nothing but a no, and None for everything else."""
    if len(text) > _MAX_CHARS:
        return None
    words = _words(text)
    for answer, phrases in ((True, _YES), (False, _NO)):
        if re.fullmatch(f"{_any_of(_COURTESY)}*{_any_of(phrases)}{_any_of(f'{phrases}|{_COURTESY}')}*", words):
            return answer
    return None


def is_courtesy(text: str) -> bool:
    return len(text) <= _MAX_CHARS and bool(re.fullmatch(f"{_any_of(_COURTESY)}+", _words(text)))


def _words(text: str) -> str:
    """Each followed by a space, and with no letter drawn out, so that `Siii` reads as `sí`."""
    plain = _DRAWN_OUT.sub(r"\1\2", fold(_IGNORED.sub(" ", text.replace("…", " "))))
    return "".join(f"{word} " for word in _WORD.findall(plain))


def _any_of(phrases: str) -> str:
    return f"(?:{'|'.join(sorted({_words(phrase) for phrase in phrases.split('|')}))})"
