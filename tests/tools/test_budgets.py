import json
import tracemalloc
from itertools import count

import jmespath
import pytest

from tests.agents.conversations.helpers import answer
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.model_server import call, calls, say
from tests.tools.helpers import call_now, codes
from tools import cpu_budget
from tools.models import Tool, ToolCall
from tools.rules.response_filter import OverBudget, search

TENFOLD = "|".join(["map(&`[0,0,0,0,0,0,0,0,0,0]`,@)[]"] * 7)
DOUBLED = "|".join(["[@,@]"] * 22)


@pytest.mark.parametrize(
    "expression",
    [
        TENFOLD,
        DOUBLED,
        f"({DOUBLED}) == ({DOUBLED})",
        "|".join(["to_string([@])"] * 24),
        "to_string(@)|" + "|".join(["join(@,[@,@,@])"] * 11),
        "[*].[to_string(@)|" + "|".join(["join('',[@,@])"] * 14) + "|length(@)]",
    ],
    ids=["lists", "pointers", "comparison", "escapes", "separator", "work that is thrown away"],
)
def test_a_filter_that_multiplies_its_data_stops_in_little_memory(expression):
    tracemalloc.start()
    try:
        with pytest.raises(OverBudget):
            search(expression, json.dumps(list(range(50))))
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "expression",
    [
        "@",
        "data.items[?stock > `0` && contains(tags, 'a')].{id: id, name: name, tags: join(', ', tags)}",
        "sort_by(data.items, &name)[-3:].id",
        "{" + ", ".join(f"k{n}: length(data.items)" for n in range(40)) + "}",
        "data.items[].tags[] | [?@ == 'b'] | length(@)",
    ],
)
def test_an_ordinary_filter_fits_the_budget_on_a_large_response(expression, monkeypatch):
    monkeypatch.setattr(cpu_budget, "MAX_CPU_SECONDS", 60)
    items = [{"id": n, "name": f"Remera {n}", "stock": n % 3, "tags": ["a", "b"]} for n in range(5000)]
    document = {"data": {"items": items}}
    assert search(expression, json.dumps(document, separators=(",", ":"))) == jmespath.search(expression, document)


def test_a_filter_that_multiplies_even_a_tiny_response_is_refused_on_save(workspace, endpoint):
    refused = codes(make_tool, workspace, endpoint.url(), responseFilter=TENFOLD)
    assert refused == {"settings.responseFilter": "filter_too_costly"}


@pytest.mark.parametrize(
    ("rule", "outcome"),
    [
        ({"responseFilter": f"items|{TENFOLD}"}, "filter_error"),
        ({"errorWhen": f"items|{TENFOLD}"}, "filter_error"),
        ({"ownerCheck": {"path": f"items|{TENFOLD}", "equals": "{{contact.firstName}}"}}, "not_owner"),
    ],
)
def test_every_rule_on_a_response_has_the_budget(workspace, endpoint, rule, outcome):
    endpoint.respond({"items": ["privado"]})
    tool = make_tool(workspace, endpoint.url(), method="GET", **rule)
    record = call_now(tool, {}, make_contact(workspace, first_name="0"))
    assert (record.outcome, "privado" in record.result) == (outcome, False)


@pytest.mark.django_db(transaction=True)
def test_the_calls_of_a_turn_share_one_budget(workspace, endpoint, model_server, monkeypatch):
    # Each look at the clock costs a millisecond of the budget's 3,000.
    ticks = count()
    monkeypatch.setattr(cpu_budget.time, "thread_time", lambda: next(ticks) / 1000)
    agent = make_agent(workspace)
    tool = make_tool(workspace, endpoint.url(), agent=agent, jsonSchema={"type": "object", "properties": {}})
    steps = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(30)} | {"d30": {}}
    schema = {"type": "object", "properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": steps}
    Tool.objects.update(settings=tool.settings | {"jsonSchema": schema})
    costly = ("consultar_pedido", {"a": 1})
    model_server.script(calls(*[costly] * 3), call(*costly), say("No pude."), call("consultar_pedido"), say("Listo."))
    chat = start_chat(agent)

    assert answer(chat).reply == "No pude."
    assert next(ticks) < 3100
    assert list(ToolCall.objects.values_list("outcome", flat=True)) == ["invalid_arguments"] * 4
    assert (answer(chat).reply, len(endpoint.requests)) == ("Listo.", 1)
