import json
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from hypothesis import given, reject
from hypothesis import strategies as st

from tests.tools.helpers import URL, schema_of
from tools.calls.arguments import tool_arguments
from tools.calls.building import build_plan
from tools.calls.results import CallRefused
from tools.templating.encoding import LIST_STYLES
from tools.templating.placeholders import Values, render

SECRET = "s3cr3t"
PIECES = ["{{secret}}", "{{arg.b}}", "{{call.now}}", "{{", "}}", "secret", '","k":"', "&k=", "]", "[", "\\", "'", '"']
tricky = st.lists(st.sampled_from([*PIECES, "\\1", "%7B", "/", "?", "#", "ñ", "\n"]), max_size=4).map("".join)
values = st.recursive(
    tricky | st.integers() | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(tricky | st.just("k"), inner, max_size=2),
    max_leaves=4,
)
templates = st.recursive(
    st.sampled_from(["{{arg.a}}", "<{{arg.a}}{{arg.b}}>", "{{secret}}", "fijo", 1, None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("kxy"), inner, max_size=3),
    max_leaves=8,
)


def text_of(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def plan_of(settings, arguments):
    settings = {"endpointUrl": URL, "method": "POST", "jsonSchema": schema_of(a={}, b={}), **settings}
    try:
        checked = tool_arguments(json.dumps(arguments), settings, {})
        return build_plan(settings, checked, {}, Values(secret=SECRET, call={"now": SECRET}))
    except CallRefused:
        reject()


def expected(template, a, b):
    if isinstance(template, dict):
        return {key: expected(item, a, b) for key, item in template.items()}
    if isinstance(template, list):
        return [expected(item, a, b) for item in template]
    filled = {"{{arg.a}}": a, "<{{arg.a}}{{arg.b}}>": f"<{text_of(a)}{text_of(b)}>", "{{secret}}": SECRET}
    return filled.get(template, template)


@given(template=templates, a=values, b=values, undeclared=values)
def test_a_json_body_keeps_the_templates_shape_and_holds_each_argument_as_written(template, a, b, undeclared):
    plan = plan_of({"bodyTemplate": template}, {"a": a, "b": b, "k": undeclared})
    assert json.loads(plan.body) == expected(template, a, b)
    assert plan.url == URL


@given(style=st.sampled_from(LIST_STYLES), a=values, b=values)
def test_no_argument_adds_a_key_to_a_query_or_a_form(style, a, b):
    template = {"a": "{{arg.a}}", "a[k]": "fijo", "b": "<{{arg.b}}>", "k": "{{secret}}"}
    settings = {"bodyTemplate": template, "queryTemplate": template, "bodyFormat": "form", "listStyle": style}
    plan = plan_of(settings, {"a": a, "b": b})
    assert urlsplit(plan.url).query == plan.body
    pairs = parse_qsl(plan.body, keep_blank_values=True)
    own_key = r"a(?!\[k\]$)(\[[^][]*\])*" if style == "brackets" else "a"
    others = [pair for pair in pairs if not re.fullmatch(own_key, pair[0])]
    assert others == [("a[k]", "fijo"), ("b", f"<{text_of(b)}>"), ("k", SECRET)]
    assert plan.body.count(SECRET) == 1


@given(a=tricky, b=tricky)
def test_no_argument_reaches_the_secret_through_the_path(a, b):
    plan = plan_of({"endpointUrl": URL + "/bot{{secret}}/{a}{b}", "bodyTemplate": {}}, {"a": a, "b": b})
    assert [unquote(step) for step in plan.url.removeprefix(URL).split("/")] == ["", f"bot{SECRET}", a + b]


@given(name=tricky, a=tricky)
def test_a_contacts_value_is_not_scanned_either(name, a):
    settings = {"endpointUrl": URL, "jsonSchema": schema_of(a={})}
    arguments = tool_arguments(json.dumps({"a": "{{contact.firstName}}" + a}), settings, {"firstName": name})
    filled = render("{{contact.firstName}}|{{arg.a}}", Values(arguments, {"firstName": name}, secret=SECRET))
    assert filled == f"{name}|{name}{a}"


@given(a=tricky, quote=st.sampled_from("'\""))
def test_an_escaped_argument_cannot_close_its_quotes(a, quote):
    text = render(quote + "{{arg.a|escape}}" + quote, Values({"a": a}))
    literal = re.match(rf"{quote}((?:[^{quote}\\]|\\.)*){quote}", text, re.DOTALL)
    assert literal[0] == text
    assert re.sub(r"\\(.)", r"\1", literal[1]) == a
