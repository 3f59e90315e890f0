import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.web.tools.response_fields import (
    EACH,
    MAX_FIELDS,
    Pick,
    fields_of,
    in_tree_order,
    read_error_rule,
    read_filter,
    read_path,
    write_error_rule,
    write_filter,
    write_path,
)
from tools.rules.response_filter import search

KEYS = st.text("aZ_9 ñ.,:\"'`\\[]{}*|=", min_size=1, max_size=4)


def test_the_items_of_a_list_give_one_set_of_fields_with_the_first_real_example():
    answer = {"pedidos": [{"n": 1, "nota": None}, {"nota": "frágil", "envio": {"dia": "lunes"}}], "talles": ["S"]}
    fields = fields_of(answer)
    assert in_tree_order(fields) == [
        ("pedidos",),
        ("pedidos", EACH, "n"),
        ("pedidos", EACH, "nota"),
        ("pedidos", EACH, "envio"),
        ("pedidos", EACH, "envio", "dia"),
        ("talles",),
    ]
    assert fields["pedidos", EACH, "nota"] == "frágil"


def test_a_huge_answer_keeps_its_top_fields():
    fields = fields_of({"datos": {f"k{number}": number for number in range(1000)}, "error": None})
    assert len(fields) == MAX_FIELDS
    assert ("error",) in fields


@pytest.mark.parametrize(
    ("answer", "paths", "seen"),
    [
        ([{"a": 1, "b": 2}, {"b": 3}], [(EACH, "a")], [{"a": 1}, {"a": None}]),
        ({"l": [{"m": [{"a": 1, "b": 2}]}], "z": 0}, [("l", EACH, "m", EACH, "a")], {"l": [{"m": [{"a": 1}]}]}),
        ({"e": {"a": 1, "b": 2}, "z": 0}, [("e", "a"), ("e",)], {"e": {"a": 1, "b": 2}}),
        ({"Teléfono móvil": "1", "2": 2, "z": 0}, [("Teléfono móvil",), ("2",)], {"Teléfono móvil": "1", "2": 2}),
    ],
)
def test_a_filter_keeps_the_ticked_fields_in_the_answers_shape(answer, paths, seen):
    assert search(write_filter([Pick(path) for path in paths]), json.dumps(answer)) == seen


@settings(max_examples=60)
@given(st.lists(KEYS, min_size=3, max_size=3, unique=True), KEYS)
def test_any_key_can_be_ticked_and_is_read_back(keys, value):
    outer, inner, other = keys
    answer = {outer: [{inner: value, other: 1}], inner: {other: value}}
    body, in_list, nested = json.dumps(answer | {other: 0}), Pick((outer, EACH, inner)), Pick((inner, other))
    compared = Pick(nested.path, "==" + json.dumps(value))

    assert search(write_filter([in_list, nested]), body) == answer | {outer: [{inner: value}]}
    assert read_filter(write_filter([in_list, nested])) == [in_list, nested]
    assert search(write_path([in_list]), body) == [value]
    assert read_path(write_path([in_list])) == [in_list]
    assert search(write_error_rule([compared]), body) is True
    assert read_error_rule(write_error_rule([compared, in_list])) == [in_list, compared]


@pytest.mark.parametrize("read", [read_filter, read_error_rule, read_path])
@pytest.mark.parametrize(
    "expression", ["{e: estado}", "pedidos[0].tel", "a[?b == 'c']", "length(a)", "{a:a}", "a[]", "@", "a, b}", "`1`"]
)
def test_a_hand_written_expression_is_not_taken_for_ticks(read, expression):
    assert read(expression) is None
