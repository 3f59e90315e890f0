"""The Berkeley Function Calling Leaderboard's simple definitions, saved as tools and called with their answers."""

import json

import pytest
from django.core.exceptions import ValidationError

from tests.support.builders import make_tool
from tests.tools.helpers import arguments_in, call_now, error_of
from tools.services import tool_delete, tool_update
from workspaces.actors import SYSTEM
from workspaces.text import snake_case

TYPES = {"dict": "object", "float": "number", "tuple": "array"}
# These accepted answers break their own definition's schema.
NOT_A_DIET = '\'diet.0\' must be one of ["Gluten Free","Dairy Free","Vegan","Vegetarian"]'
REFUSED_ARGUMENTS = {
    17: ["'formatted' is required"],
    149: ["'company_names.0' must be of type string; 'company_names.1' must be of type string"],
    200: ["'fuel_efficiency' is required"],
    358: [NOT_A_DIET, NOT_A_DIET],
}
# And these give a boolean for a string, which is sent as text.
MENDED_ARGUMENTS = [(307, {"venue": "true"}), (307, {"venue": "true"})]


def as_json_schema(node):
    schema = {key: value for key, value in node.items() if (key, value) != ("type", "any")}
    if "type" in schema:
        schema["type"] = TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        schema["items"] = as_json_schema(schema["items"])
    if "properties" in schema:
        schema["properties"] = {name: as_json_schema(child) for name, child in schema["properties"].items()}
    return schema


def pick(answer, index):
    """Each key lists its accepted values, where "" means that it may be left out."""
    if isinstance(answer, list):
        return [pick(item, index) for item in answer]
    if not isinstance(answer, dict):
        return answer
    chosen = {name: accepted[min(index, len(accepted) - 1)] for name, accepted in answer.items()}
    return {name: pick(value, index) for name, value in chosen.items() if value != ""}


def argument_sets(answer):
    """Every accepted value of every argument is in at least one."""
    [arguments] = answer.values()
    sets = [pick(arguments, index) for index in range(max(map(len, arguments.values()), default=1))]
    return list({json.dumps(each): each for each in sets}.values())


def read_back(query, arguments):
    """Text arrives as it is, and any other value as JSON."""
    return {name: text if isinstance(arguments[name], str) else json.loads(text) for name, text in query.items()}


@pytest.fixture(scope="module")
def cases(conformance_data):
    def read(folder):
        path = conformance_data / "bfcl" / folder / "BFCL_v4_simple_python.json"
        return map(json.loads, path.read_text().splitlines())

    answers = {line["id"]: line["ground_truth"][0] for line in read("possible_answer")}
    return {
        int(line["id"].rpartition("_")[2]): (line["function"][0], argument_sets(answers[line["id"]]))
        for line in read("")
    }


def test_definitions_save_and_their_arguments_arrive_intact_by_post_and_get(workspace, endpoint, cases):
    refused_definitions, refused_arguments, changed, intact = {}, {}, [], 0
    for number, (function, sets) in cases.items():
        schema = as_json_schema(function["parameters"])
        try:
            post = make_tool(workspace, endpoint.url(), function_name=snake_case(function["name"]), jsonSchema=schema)
            changes = {"description": function["description"], "settings": {"method": "GET"}}
            get = tool_update(tool=post, changes=changes, actor=SYSTEM)
        except ValidationError as error:
            refused_definitions[number] = error.messages
            continue
        for arguments in sets:
            endpoint.requests.clear()
            records = [call_now(tool, arguments) for tool in (post, get)]
            if not endpoint.requests:
                refused_arguments.setdefault(number, []).append(error_of(records[0]).partition(": ")[2])
                continue
            by_post, by_get = endpoint.requests
            sent = arguments_in(by_post)
            if json.dumps(arguments) == json.dumps(sent) == json.dumps(read_back(by_get.query, arguments)):
                intact += 1
            else:
                changed.append((number, {name: value for name, value in sent.items() if value != arguments[name]}))
        tool_delete(tool=post, actor=SYSTEM)
    assert (len(cases), refused_definitions) == (400, {})
    assert (intact, refused_arguments, changed) == (744, REFUSED_ARGUMENTS, MENDED_ARGUMENTS)
