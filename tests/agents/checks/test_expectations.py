"""What counts as a difference, and how the admin changes that."""

import pytest
from django.core.exceptions import ValidationError

from tests.agents.checks.helpers import change, change_call, codes, replay, save, talk
from tests.agents.conversations.helpers import ORDER
from tests.support.builders import make_tool
from tests.support.model_server import call, calls, say

DONE = say("Listo.")


def order(number, **others):
    return "consultar_pedido", {"numero": number, **others}


def test_a_changed_argument_is_shown_beside_the_expected_one(saved, model_server):
    [difference] = replay(saved, model_server, call(*order("1024")), DONE).differences

    assert difference == {
        "turn": 1,
        "code": "different_argument",
        "message": "En consultar_pedido, numero fue «1024», y se esperaba «1042».",
        "function_name": "consultar_pedido",
        "argument": "numero",
        "expected": "1042",
        "actual": "1024",
        "times": 1,
    }


def test_what_a_call_would_mend_or_drop_is_no_difference(saved, model_server):
    for same in (order(1042), order(" 1042 "), order("1042", inventado="x")):
        assert replay(saved, model_server, call(*same), DONE).score.passed
    assert replay(saved, model_server, call("consultar_pedido", "{roto"), ORDER, DONE).score.passed


def test_a_placeholder_is_the_same_as_its_value(chat, model_server):
    talk(chat, model_server, "Búscalo por mi nombre", call(*order("{{contact.firstName}}")), DONE)

    assert replay(save(chat), model_server, call(*order("Ana")), DONE).score.passed


def test_a_slip_of_the_original_is_not_expected_again(chat, model_server):
    talk(chat, model_server, "Mi pedido", call("consultar_pedidos"), ORDER, DONE)

    assert replay(save(chat), model_server, ORDER, DONE).score.passed


def test_an_argument_can_be_loosened_or_corrected(saved, model_server):
    def passes(number, **rule):
        test = change_call(saved, arguments={"numero": rule})
        return replay(test, model_server, call(*order(number)), DONE).score.passed

    assert passes("otro", match="any")
    assert "enviado" in model_server.requests[-1].results[-1]
    assert passes("Nº 1042", match="contains")
    assert not passes("104", match="contains")
    assert passes("CAMIÓN 7", value="camion")
    assert not passes("1042", match="equals", value="1043")


def test_an_added_argument_counts_unless_it_is_allowed(agent, chat, model_server, endpoint):
    both = [{"name": "numero", "type": "string"}, {"name": "nota", "type": "string"}]
    make_tool(agent.workspace, endpoint.url("/x"), agent=agent, function_name="anular", parameters=both)
    talk(chat, model_server, "Anula", call("anular", {"numero": "1", "nota": None}), DONE)
    test, with_note = save(chat), call("anular", {"numero": "1", "nota": "urgente"})

    assert codes(replay(test, model_server, with_note, DONE)) == ["different_argument"]
    assert replay(change_call(test, allowOtherArguments=True), model_server, with_note, DONE).score.passed


@pytest.mark.usefixtures("transactional_db")
def test_the_order_of_calls_does_not_count_even_when_one_is_loose(chat, model_server):
    talk(chat, model_server, "Dos", calls(order("1"), order("2")), DONE)
    test = change_call(save(chat), arguments={"numero": {"match": "any"}})

    assert replay(test, model_server, call(*order("2")), call(*order("9")), DONE).score.passed
    assert codes(replay(test, model_server, calls(order("8"), order("9")), DONE)) == ["different_argument"]


def test_one_call_more_counts_unless_others_are_allowed(saved, model_server):
    assert codes(replay(saved, model_server, ORDER, ORDER, DONE)) == ["unexpected_call"]
    assert codes(replay(saved, model_server, ORDER, call("inventada"), DONE)) == ["unexpected_call"]
    assert replay(change(saved, allow_other_calls=True), model_server, ORDER, ORDER, DONE).score.passed


def test_a_call_can_be_optional_or_forbidden(saved, model_server):
    change(saved, forbidden_functions=["consultar_pedido"], allow_other_calls=True)
    assert codes(replay(saved, model_server, ORDER, DONE)) == ["forbidden_call"]
    assert replay(saved, model_server, DONE).score.passed

    change(change_call(saved, required=False), forbidden_functions=[], allow_other_calls=False)
    assert replay(saved, model_server, DONE, ORDER, DONE, repeats=2).score.passes == 2


def test_words_are_found_whole_whatever_their_case_and_accents(saved, model_server):
    change(saved, expectations=[{"turn": 1, "requiredWords": ["ya salio", "$50"], "forbiddenWords": ["no"]}])

    assert replay(saved, model_server, ORDER, say("Bueno: YA\nSALIÓ, y cuesta US$50.")).score.passed
    found = replay(saved, model_server, ORDER, say("No, ya salió. Son $500.")).differences
    assert [each["message"] for each in found] == ["La respuesta no dice «$50».", "La respuesta dice «no»."]


def test_repeats_count_how_often_it_passed_and_show_a_failure(saved, model_server):
    result = replay(
        saved, model_server, ORDER, DONE, say("No sé."), ORDER, DONE, say("Ni idea."), ORDER, DONE, repeats=5
    )

    assert (result.score.passed, result.score.passes, result.turns[0]["reply"]) == (False, 3, "No sé.")
    assert [(each["code"], each["times"]) for each in result.differences] == [("missing_call", 2)]


def test_a_bad_change_is_refused_whole_and_named_by_its_path(saved):
    def in_call(**values):
        return [{"turn": 1, "calls": [{"call": 1, **values}]}]

    cases = [
        ("no", "expectations"),
        ([{"turn": 1, "skip": True}], "expectations"),
        ([7], "expectations.0"),
        ([{"turn": 2}], "expectations.0.turn"),
        ([{"turn": 1, "words": []}], "expectations.0.words"),
        ([{"turn": 1, "requiredWords": "hola"}], "expectations.0.requiredWords"),
        ([{"turn": 1, "forbiddenWords": ["x" * 201]}], "expectations.0.forbiddenWords"),
        (in_call(error="boom"), "expectations.0.calls.0.error"),
        (in_call(arguments=[]), "expectations.0.calls.0.arguments"),
        (in_call(arguments={"otro": {}}), "expectations.0.calls.0.arguments.otro"),
        (in_call(arguments={"numero": "any"}), "expectations.0.calls.0.arguments.numero"),
        (in_call(arguments={"numero": {"value": " "}}), "expectations.0.calls.0.arguments.numero.value"),
        (in_call(arguments={"numero": {"value": "\ud800"}}), "expectations.0.calls.0.arguments.numero.value"),
    ]
    for expectations, path in cases:
        with pytest.raises(ValidationError) as refused:
            change(saved, name="Otra", expectations=expectations)
        assert list(refused.value.error_dict) == [path]
    saved.refresh_from_db()
    assert saved.name == "Pedido"
