"""Replies, converted and split for WhatsApp and Instagram."""

from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.channels import instagram, whatsapp
from agents.channels.meta.text import split


@pytest.mark.parametrize(
    ("markdown", "marked", "plain"),
    [
        ("**a** *b* ~~c~~ `d`", "*a* _b_ ~c~ `d`", "a b c d"),
        ("# **Horario**\nlunes\nmartes", "*Horario*\n\nlunes\nmartes", "Horario\n\nlunes\nmartes"),
        ("[Pagar](https://x.test/a_b_?c=1&d=2)", "Pagar (https://x.test/a_b_?c=1&d=2)", None),
        ("https://x.test/a_b_c <ana@x.test> 2*3*4 <b>", "https://x.test/a_b_c ana@x.test 2*3*4 <b>", None),
        ("* a\n  * b\n\n3. c\n4. d", "- a\n  - b\n\n3. c\n4. d", None),
        ("> a\n> b", "> a\n> b", None),
        ("| Talle | Precio |\n|-|-|\n| M | $5 |\n| L | |", "- Talle: M, Precio: $5\n- Talle: L", None),
        ("```\n**a**\n```", "```**a**```", "**a**"),
        ("---", "---", None),
    ],
)
def test_markdown_becomes_what_each_chat_shows(markdown, marked, plain):
    assert [part["text"]["body"] for part in whatsapp.parts(markdown, None)] == [marked]
    assert instagram.parts(markdown, None) == [{"text": plain or marked}]


def test_a_reply_is_split_only_when_it_does_not_fit():
    assert [len(whatsapp.parts("a" * size, None)) for size in (4096, 4097)] == [1, 2]
    assert [len(instagram.parts("ñ" * size, None)) for size in (500, 501)] == [1, 2]


def test_a_question_keeps_its_values_as_they_are_and_ends_with_its_buttons():
    question = "¿Confirmas?\n" + "• Nota: *a* [b](c)\n" * 150 + "• Fin"
    start, end = whatsapp.parts(question, uuid4())
    last = end["interactive"]["body"]["text"]
    assert (f"{start['text']['body']}\n{last}", len(last) <= 1024) == (question, True)
    parts = instagram.parts(question, uuid4())
    assert "\n".join(part["text"] for part in parts) == question
    assert ["quick_replies" in part for part in parts] == [False] * (len(parts) - 1) + [True]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(["a", "ñ", "👍", " ", "\n", ". ", "palabra"]), max_size=60).map("".join))
def test_splitting_loses_only_white_space_and_every_part_fits(text):
    parts = split(text.strip(), 20, lambda each: len(each.encode()))
    assert all(0 < len(part.encode()) <= 20 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
