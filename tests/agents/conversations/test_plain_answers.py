import pytest

from agents.conversations.plain_answers import plain_answer

YES = [
    "sí",
    "SI",
    "Sí.",
    "¡Sí!",
    "siii",
    "daaale",
    "okk",
    "Correcto",
    "Dale!",
    "ok",
    "OK gracias",
    "confirmo",
    "Sí, por favor",
    "si, dale",
    "👍",
    "👍🏽👍🏽",
]
YES += [
    "  sí\n",
    "si\u0301",
    "Claro que sí, muchas gracias 🙏",
    "por favor, sí",
    "Sim, obrigada",
    "yes please",
    "Okay…",
]
NO = ["no", "No.", "no, gracias", "Não", "👎"]
NEITHER = [
    "sí, pero el jueves",
    "si no hay otro",
    "¿sí?",
    "sí?",
    "ok?",
    "¿Confirmo",
    "sí no",
    "no sí",
    "claro que no",
    "",
]
NEITHER += [
    "gracias",
    "por favor",
    "sí a las 5",
    "si puedo",
    "sin",
    "Valle",
    "así",
    "~sí~",
    "sí 👎",
    "sí 🤔",
    "no confirmo",
    "ok " * 40,
]


@pytest.mark.parametrize(("texts", "meaning"), [(YES, True), (NO, False), (NEITHER, None)])
def test_only_a_bare_yes_or_no_is_an_answer(texts, meaning):
    assert {text: plain_answer(text) for text in texts} == dict.fromkeys(texts, meaning)
