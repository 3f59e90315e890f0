"""Text helpers shared by every layer."""

import re
import unicodedata
from itertools import filterfalse

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

# PostgreSQL stores neither NUL nor a lone surrogate.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# White space, and the invisible marks that come along when text is copied from a web page or a chat.
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def validate_storable(text: str) -> None:
    if not is_storable(text):
        raise ValidationError(_("El texto contiene caracteres no válidos."), code="invalid_characters")


def tidy(text: str) -> str:
    """Trim, and undo the CRLF that browsers submit, so that lengths and differences are the same from every door."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip(_BLANKS)


def fold(text: str) -> str:
    """Lower case without accents, for searching."""
    return "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text.casefold())))


def snake_case(text: str) -> str:
    """The nearest valid identifier: `Consultar Pedido` gives `consultar_pedido`, and `año` gives `anio`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", unicodedata.normalize("NFC", text[:200]))
    plain = fold(re.sub(r"(?<![^\W_])año", "anio", spaced.lower()))
    return re.sub(r"[^a-z0-9]+", "_", plain).lstrip("0123456789_")[:64].rstrip("_")
