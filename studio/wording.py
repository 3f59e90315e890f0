"""Wording that every door shares."""

_INFORMAL_VERBS = {"Introduzca": "Escribe", "Asegúrese": "Asegúrate", "Seleccione": "Elige", "Escoja": "Elige"}


def informal(message: str) -> str:
    """Django's own validation messages open with an "usted" imperative. Overriding them needs a compiled catalogue."""
    verb, _space, rest = message.partition(" ")
    return f"{_INFORMAL_VERBS[verb]} {rest}" if verb in _INFORMAL_VERBS else message
