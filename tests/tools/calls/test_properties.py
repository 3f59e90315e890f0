import json
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

from django.core.exceptions import ValidationError
from hypothesis import example, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.tools.helpers import URL, rows, schema_of
from tools.bounded_json import compact, parse
from tools.calls.arguments import tool_arguments
from tools.calls.building import build_plan
from tools.calls.results import CallRefused
from tools.outbound.wire import parse_destination
from tools.rules.json_schema import clean_json_schema
from tools.rules.parameter_schema import model_schema
from tools.rules.settings import METHODS, SETTING_NAMES, clean_settings
from workspaces.encryption import Secret
from workspaces.validation import Problems

METADATA = {"toolName": "Ñandú\n"}
TYPES = ["string", "number", "integer", "boolean", "null", "object"]
KEYWORDS = ["type", "properties", "items", "required", "enum", "$ref", "$defs", "anyOf", "pattern", "dependencies"]


def json_of(leaves, keys):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=6
    )


names = st.sampled_from("abc")
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
slips = st.sampled_from(["3", "1.50", "true", "False", "", "2026-12-25"])
values = json_of(st.none() | st.booleans() | numbers | slips | st.text(max_size=8), names)
odd_text = st.text(" \r\n\x00\ud800\u200b/?#%{}[]:@.aA1ñ", max_size=8)
anything = json_of(
    st.none() | st.booleans() | st.integers() | st.floats() | odd_text | st.sampled_from([*TYPES, "array", "#"]),
    odd_text | st.sampled_from([*KEYWORDS, "name", "value", "itemType"]),
)
schemas = st.recursive(
    st.sampled_from(
        [*({"type": kind} for kind in TYPES), {"enum": ["3", 4]}, {"$ref": "#"}, {"multipleOf": 0.1}, False]
    ),
    lambda inner: st.one_of(
        inner.map(lambda item: {"type": "array", "items": item}),
        st.dictionaries(names, inner).map(lambda properties: schema_of(**properties)),
        st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf"]), st.lists(inner, min_size=1, max_size=2), max_size=1
        ),
    ),
    max_leaves=4,
)


def as_text(value):
    return value if isinstance(value, str) else compact(value)


def decoded(query):
    return dict(parse_qsl(query, keep_blank_values=True))


@given(
    method=st.sampled_from(METHODS),
    body_format=st.sampled_from([None, "json", "form"]),
    segment=st.text(max_size=10) | st.text("./\\%2e?#@", max_size=5),
    arguments=st.dictionaries(names | st.text("&=ñ +%[", min_size=1, max_size=4), values, max_size=4),
)
def test_every_argument_arrives_once_and_none_can_move_the_request(method, body_format, segment, arguments):
    tool = {"endpointUrl": URL + "/{id}/x?v=1", "method": method, "bodyFormat": body_format, "queryParameters": ["a"]}
    try:
        plan = build_plan(tool, {**arguments, "id": segment}, METADATA)
    except CallRefused as refusal:
        assert refusal.result.outcome == "url_too_long" or not segment.strip() or "." in unquote(segment)
        return
    parts = urlsplit(plan.url)
    assert parse_destination(plan.url).authority == "api.example.com"
    assert [unquote(step) for step in parts.path.split("/")] == ["", "pedidos", segment, "x"]
    assert segment not in (".", "..")
    in_query = {name: value for name, value in arguments.items() if plan.body is None or name == "a"}
    in_body = {name: value for name, value in arguments.items() if name not in in_query}
    assert decoded(parts.query) == {"v": "1"} | {name: as_text(v) for name, v in in_query.items() if v is not None}
    if plan.headers.get("Content-Type") == "application/json":
        assert json.loads(plan.body) == in_body | {"_metadata": METADATA}
    else:
        assert decoded(plan.body or "") == {name: as_text(v) for name, v in in_body.items() if v is not None}
        assert json.loads(plan.headers["X-Tool-Metadata"].encode("ascii")) == METADATA


@given(values)
def test_compact_json_reads_back_the_same(value):
    assert json.loads(compact(value)) == value
    assert compact(parse(compact(value))) == compact(value)


def means_the_same(written, sent):
    if isinstance(written, dict):
        return all(means_the_same(item, sent[key]) if key in sent else item is None for key, item in written.items())
    if isinstance(written, list):
        return all(means_the_same(*pair) for pair in zip(written, sent, strict=True))
    if isinstance(written, str) == isinstance(sent, str):
        return parse(json.dumps(written)) == sent
    text, other = (written, sent) if isinstance(written, str) else (sent, written)
    return json.loads(text.lower()) == other


@settings(max_examples=300)
@given(rule=schemas, value=values)
def test_mending_gives_a_valid_value_of_the_same_meaning_and_leaves_a_valid_one(rule, value):
    schema, text = clean_json_schema(schema_of(a=rule)), json.dumps({"a": value})
    exact = "multipleOf" not in repr(schema)
    is_valid = Draft202012Validator(schema).is_valid
    try:
        sent = tool_arguments(text, {"endpointUrl": URL, "jsonSchema": schema}, {})
    except CallRefused:
        assert not (exact and is_valid({"a": value}))
        return
    assert means_the_same({"a": value}, sent)
    if exact:
        assert is_valid(sent)
        assert json.dumps(sent) == text or not is_valid({"a": value})


def cleaned(changes, stored=None):
    problems = Problems()
    headers = Secret.seal(stored.header_values) if stored else None
    clean = clean_settings(
        changes, stored=stored.public if stored else {}, stored_headers=headers, allow=[], problems=problems
    )
    problems.raise_if_any()
    return clean


row = st.fixed_dictionaries({"name": names}, optional={"description": odd_text, "enum": st.lists(odd_text | slips)})
plausible = {
    "endpointUrl": st.tuples(st.sampled_from(["https://", URL, "https://ñ.example.com"]), odd_text).map("".join),
    "method": st.sampled_from(METHODS),
    "headers": st.dictionaries(names | odd_text, slips | odd_text, max_size=2),
    "parameters": st.lists(row, max_size=2),
    "jsonSchema": (anything | schemas).map(lambda rule: schema_of(a=rule)),
    "boundParameters": st.lists(st.fixed_dictionaries({"name": names | odd_text, "value": anything}), max_size=2),
}
one_setting = st.one_of(
    *(strategy.map(lambda value, name=name: {name: value}) for name, strategy in plausible.items()),
    st.dictionaries(st.sampled_from(SETTING_NAMES), anything, max_size=1),
)


@settings(max_examples=400)
@given(anything | st.builds(lambda one, two: {"endpointUrl": URL} | one | two, one_setting, one_setting))
@example({"endpointUrl": URL + " ?"})
@example({"endpointUrl": URL, "parameters": [{"name": "a", "description": "a\r\r\nb"}]})
@example({"endpointUrl": URL + "/{a}", "parameters": rows(a="string"), "responseFilter": " "})
def test_any_json_gives_clean_settings_or_a_refusal_and_cleaning_twice_changes_nothing(changes):
    try:
        clean = cleaned(changes)
    except ValidationError as refusal:
        assert all(field.startswith("settings") for field in refusal.message_dict)
        assert json.dumps(refusal.message_dict, ensure_ascii=False).encode()
        return
    assert cleaned(json.loads(json.dumps(clean.public, allow_nan=False)), clean) == clean
    clean_json_schema(model_schema(clean.public))
    with suppress(CallRefused):
        parse_destination(build_plan(clean.public, tool_arguments('{"a":"1"}', clean.public, {}), METADATA).url)
