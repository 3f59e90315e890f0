import json
import shlex
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import yaml
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tools.importers.helpers import (
    SERVER,
    arguments_for,
    assert_passes_the_rules,
    body,
    collection,
    document,
    only_draft,
    plan_for,
    ref,
    swagger,
)
from tools.importers import import_text
from tools.importers.curl.shell import split_commands

EXAMPLES = settings(max_examples=150)
texts = st.text(st.characters(codec="utf-8", exclude_characters="\x00\r"), max_size=12)
names = st.from_regex(r"campo_[0-9]{1,2}", fullmatch=True)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3), max_leaves=6
)


@EXAMPLES
@given(st.lists(texts, max_size=5))
def test_words_come_back_as_a_shell_would_give_them(words):
    (command,) = split_commands(shlex.join(["curl", *words]))
    assert command.words == ["curl", *words]


@EXAMPLES
@given(st.dictionaries(names | st.sampled_from(["año", "a b", ""]), values, max_size=4) | st.lists(values, max_size=3))
def test_a_tool_from_a_json_example_can_send_that_example(example):
    draft = only_draft("curl", shlex.join(["curl", SERVER, "--json", json.dumps(example)]))
    arguments = arguments_for(draft.values["settings"]["bodyTemplate"], example)
    assert json.dumps(json.loads(plan_for(draft, arguments).body)) == json.dumps(example)


@EXAMPLES
@given(st.dictionaries(names, st.from_regex(r"-?[0-9]{0,4}(\.[0-9]{1,6})?|true|[a-zñ &=+%]{1,6}", fullmatch=True)))
def test_a_tool_from_a_query_example_sends_the_same_text(example):
    draft = only_draft("curl", f"curl '{SERVER}/p?{urlencode(example)}'")
    assert dict(parse_qsl(urlsplit(plan_for(draft, example).url).query, keep_blank_values=True)) == example


FRAGMENTS = [
    *(
        "-H",
        "-d",
        "-G",
        "-X",
        "-u",
        "-b",
        "--json",
        "--data-urlencode",
        "--url-query",
        "-F",
        "--",
        "PUT",
        "a=1",
        "A: b",
    ),
    *(
        " ",
        " ",
        " ",
        "'",
        '"',
        "$'",
        "\\",
        "\n",
        " ^\n",
        " `\n",
        "$A",
        "{{a}}",
        "{a}",
        "/",
        "?",
        "&",
        "=",
        "%00",
        "[",
        "@",
    ),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS) | texts, max_size=10))
def test_any_command_gives_valid_drafts_or_a_reason(pieces):
    try:
        result = import_text("curl", f"curl {SERVER}/" + "".join(pieces))
    except ValidationError as error:
        assert error.error_dict["text"]
    else:
        assert result.drafts or result.skipped
        assert_passes_the_rules(result)


def _schemas_of(inner):
    return st.fixed_dictionaries(
        {},
        optional={
            "type": st.sampled_from(["object", "array", "string", "integer", ["number", "null"]]),
            "properties": st.dictionaries(st.sampled_from(["a", "b", "año", "_metadata"]), inner, max_size=3),
            "required": st.lists(st.sampled_from(["a", "b"]), max_size=3),
            **dict.fromkeys(["items", "additionalProperties"], inner),
            **dict.fromkeys(["allOf", "oneOf"], st.lists(inner, max_size=2)),
        },
    )


KEYWORDS = "type enum const default minimum exclusiveMinimum minLength multipleOf pattern format nullable description"
schemas = st.recursive(
    st.sampled_from([ref("A"), {"type": "string"}, {"type": "null"}])
    | st.dictionaries(st.sampled_from(KEYWORDS.split()), values, max_size=2),
    _schemas_of,
    max_leaves=6,
)


@EXAMPLES
@given(schemas, schemas)
def test_any_schema_gives_a_valid_draft_or_a_reason_in_json_and_yaml_alike(schema, shared):
    operation = {"parameters": [{"name": "q", "in": "query", "schema": schema}], **body({"properties": {"p": schema}})}
    text = document(operation, components={"schemas": {"A": shared}})
    result = assert_passes_the_rules(import_text("openapi", text))
    assert len(result.drafts) + len(result.skipped) == 1
    assert import_text("openapi", yaml.safe_dump(json.loads(text), sort_keys=False, default_style='"')) == result


def _complete_document():
    parameters = [
        {"name": "id", "in": "path", "required": True, "schema": {"type": "integer", "minimum": 1}},
        {"name": "Version", "in": "header", "required": True, "example": "1", "schema": {"type": "string"}},
        {"name": "q", "in": "query", "style": "form", "schema": {"type": "array", "items": {"enum": ["a"]}}},
        {"name": "f", "in": "query", "content": {"application/json": {"schema": ref("A")}}},
    ]
    form = {"schema": ref("A"), "encoding": {"a": {"style": "form"}}}
    schemes = {
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
        "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
    }
    return document(
        {"parameters": parameters, "requestBody": {"content": {"application/x-www-form-urlencoded": form}}},
        path="/pedidos/{id}",
        servers=[{"url": "https://{host}", "variables": {"host": {"default": "api.example.com"}}}],
        security=[{"oauth": ["leer"]}, {"key": []}],
        components={"schemas": {"A": {"required": ["a"], "properties": {"a": {}}}}, "securitySchemes": schemes},
    )


def _places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield node, key
        yield from _places(child)


DAMAGE = values | st.sampled_from(
    ["#", "#/paths", "#/servers/x", "#/openapi/0", "https://[", "\ud800", "\x00", "{{a}}"]
)


@pytest.mark.parametrize(
    ("format", "text", "vital"),
    [
        ("openapi", _complete_document(), ("openapi", "paths", "/pedidos/{id}")),
        ("openapi", swagger(), ("swagger", "paths")),
        ("postman", collection(), ("item",)),
    ],
    ids=["openapi", "swagger", "postman"],
)
@settings(max_examples=250)
@given(data=st.data(), damage=DAMAGE)
def test_a_document_damaged_anywhere_gives_valid_drafts_or_a_reason(format, text, vital, data, damage):
    root = json.loads(text)
    places = list(_places(root))
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    node[key] = damage
    result = None
    with suppress(ValidationError):
        result = import_text(format, json.dumps(root))
    if result:
        assert_passes_the_rules(result)
    else:
        assert key in vital
