import pytest

from tests.support.builders import make_tool
from tests.support.pages import url
from tests.tools.helpers import ANY_ARGUMENTS, call_now, change, rows, schema_of


def test_an_argument_of_a_renamed_parameter_is_named_before_and_after_it_is_dropped(
    studio, workspace, endpoint, worker
):
    tool = make_tool(workspace, endpoint.url(), method="GET")
    first = call_now(tool, {"numero": "1042"})
    change(tool, parameters=rows(pedido="string"))
    address = url(workspace, "tool-test", tool.pk) + f"?llamada={first.pk}"

    assert "no se enviarán: numero." in studio.get(address).text
    result = studio.post(address, {"arguments": first.arguments})

    assert "no se enviaron: numero." in result.text
    assert "no se enviaron: numero." in studio.get(url(workspace, "call-detail", result.context["call"].pk)).text
    assert studio.get(url(workspace, "call-list")).text.count("Argumentos sin enviar") == 1


@pytest.mark.parametrize(
    ("target", "options", "dropped"),
    [
        ("/", {"jsonSchema": ANY_ARGUMENTS}, []),
        ("/?a=1", {"method": "GET", "parameters": rows(a="string", b="string")}, ["a"]),
        ("/?a=1", {"parameters": rows(a="string", b="string")}, []),
        ("/", {"jsonSchema": ANY_ARGUMENTS, "boundParameters": [{"name": "b", "value": "fijo"}]}, ["b"]),
        ("/", {"jsonSchema": schema_of(a={}), "bodyTemplate": {"x": "{{arg.a}}"}}, ["b"]),
    ],
)
def test_the_log_names_each_argument_that_had_no_place(workspace, endpoint, target, options, dropped):
    record = call_now(make_tool(workspace, endpoint.url(target), **options), {"a": "2", "b": "3", "c": None})
    assert (record.outcome, record.dropped_arguments) == ("success", dropped)
