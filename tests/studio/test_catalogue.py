"""The catalogue that makes the libraries' own messages say "tú"."""

import gettext
import json
import re
import struct
from pathlib import Path

import allauth
import django
import pytest
import rest_framework
from django import forms
from django.contrib.auth.password_validation import password_validators_help_texts
from django.core.exceptions import ValidationError
from rest_framework import serializers

import studio

FOLDER = Path(studio.__file__).parent / "locale/es/LC_MESSAGES"
FORMAL = re.compile(r"\b(usted|su|introduzca|ingrese|asegúrese|escoja|seleccione|compruebe|envíe|use)\b", re.IGNORECASE)
PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%s|\{\w*\}")

every_domain = pytest.mark.parametrize("domain", ["django", "djangojs"])


def entries(domain):
    """Each message after the header, as a dictionary such as {"msgid": ..., "msgstr": ...}."""
    blocks = (FOLDER / f"{domain}.po").read_text("utf-8").split("\n\n")[1:]
    return [{key: json.loads(text) for key, text in re.findall(r"^(msg\S+) (.*)$", block, re.M)} for block in blocks]


def compiled(path):
    with path.open("rb") as file:
        return gettext.GNUTranslations(file)


def translated(catalogue, entry):
    if "msgid_plural" in entry:
        return [catalogue.ngettext(entry["msgid"], entry["msgid_plural"], count) for count in (1, 2)]
    return [catalogue.gettext(entry["msgid"])]


def written(entry):
    return [text for key, text in entry.items() if key.startswith("msgstr")]


@every_domain
def test_the_compiled_file_is_in_step_with_its_source(domain):
    path = FOLDER / f"{domain}.mo"
    catalogue, [count_with_header] = compiled(path), struct.unpack("<I", path.read_bytes()[8:12])

    assert [translated(catalogue, entry) for entry in entries(domain)] == [written(entry) for entry in entries(domain)]
    assert count_with_header == len(entries(domain)) + 1


@every_domain
def test_every_entry_rewords_a_message_that_a_library_still_has(domain):
    theirs = [
        compiled(path)
        for library in (django, allauth, rest_framework)
        for path in Path(library.__file__).parent.glob(f"**/es/LC_MESSAGES/{domain}.mo")
    ]
    for entry in entries(domain):
        assert any(translated(catalogue, entry)[0] != entry["msgid"] for catalogue in theirs), entry
        for text in written(entry):
            assert set(PLACEHOLDER.findall(text)) == set(PLACEHOLDER.findall(entry["msgid"])), entry


@pytest.mark.parametrize("library", [forms, serializers], ids=["forms", "serializers"])
@pytest.mark.parametrize("kind", ["Char", "Integer", "Float", "Boolean", "Choice", "Date", "DateTime", "UUID", "JSON"])
def test_no_field_says_usted(library, kind):
    messages = getattr(library, f"{kind}Field").default_error_messages.values()

    assert [str(message) for message in messages if FORMAL.search(str(message))] == []


def test_validators_say_tu():
    with pytest.raises(ValidationError) as refusal:
        forms.EmailField(max_length=2).clean("ana")

    assert refusal.value.messages == [
        "Escribe una dirección de correo electrónico válida.",
        "Asegúrate de que este valor tenga como máximo 2 caracteres (tiene 3).",
    ]
    assert {text.split()[0] for text in password_validators_help_texts()} == {"Tu"}


def test_the_admins_scripts_say_tu(admin_client):
    script = admin_client.get("/admin/jsi18n/").text

    assert ("Elige una fecha" in script, "Usted" in script) == (True, False)
