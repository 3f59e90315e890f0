import os
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.released import surface
from tests.released.surface import ROOT, breaks
from tests.support.api_client import McpClient, make_key


def released(name):
    data = yaml.safe_load((Path(__file__).parent / f"data/{name}.yaml").read_text())
    return data if isinstance(data, dict) else {thing: [] for thing in data}


def test_every_released_route_exists():
    assert breaks(released("routes"), surface.routes(released("routes"))) == []


def test_the_probes_answer(client, site, settings):
    settings.METRICS_TOKEN = "a-token-for-metrics"

    assert client.get("/healthz").status_code == 200
    assert client.get("/metrics", headers={"Authorization": "Bearer a-token-for-metrics"}).status_code == 200


def test_the_api_keeps_every_released_operation_field_and_filter(client):
    assert breaks(released("api"), surface.api(client.get("/api/v1/openapi.json").json())) == []


def test_mcp_keeps_every_released_operation_and_argument(site, workspace):
    assert breaks(released("mcp"), surface.mcp_operations(McpClient(site.url, make_key(workspace)))) == []


def test_every_released_error_code_is_still_in_the_source():
    assert breaks(released("error_codes"), surface.texts_in_source()) == []


def test_every_released_command_keeps_its_flags():
    assert breaks(released("commands"), surface.commands(released("commands"))) == []


def test_the_released_scripts_exist():
    scripts = ["bin/start", "bin/test", "bin/faults", "bin/check-install"]

    assert [script for script in scripts if not os.access(ROOT / script, os.X_OK)] == []
    assert '"--git"' in (ROOT / "bin/check-install").read_text()
    assert "puente" in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]


def test_every_released_environment_variable_is_read():
    assert breaks(released("variables"), surface.variables()) == []


def test_every_released_task_name_is_registered():
    assert breaks(released("tasks"), surface.tasks()) == []


def test_every_released_model_keeps_its_label_and_its_table():
    assert breaks(released("tables"), surface.tables()) == []


def test_every_released_python_name_imports_and_keeps_its_parameters():
    assert breaks(released("python"), surface.python_names(released("python"))) == []


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        ({"f": ["a", "b", "c"], "g": ["d!"]}, []),
        ({}, ["f is gone"]),
        ({"f": ["a!"]}, ["f lost b"]),
        ({"f": ["a!", "b!", "c!"]}, ["f now requires b", "f now requires c"]),
    ],
)
def test_a_loss_or_a_new_requirement_is_a_break_and_an_addition_is_not(today, expected):
    assert breaks({"f": ["a!", "b"]}, today) == expected


def test_what_does_not_exist_is_not_found():
    assert surface.routes(["/nada/", "/api/v1/nada/", "/admin/nada/", "/admin/tools/tool/<text>/nada/"]) == {}
    assert surface.python_names(["tools.nada.tool_create", "tools.services.tool_nada"]) == {}
    assert surface.commands(["nada"]) == {}


def test_a_schema_is_read_the_same_however_it_is_divided():
    kind = {"enum": ["a", None]}
    whole = {"properties": {"items": {"items": {"properties": {"kind": kind}}}}, "required": ["items"]}
    document = {"parts": {"Whole": whole}}
    divided = {"allOf": [{"$ref": "#/parts/Whole"}, {"properties": {"id": {"readOnly": True}}}]}

    assert (
        surface.inputs(whole, {}) == surface.inputs(divided, document) == ["items!", "items[].kind", "items[].kind=a"]
    )
