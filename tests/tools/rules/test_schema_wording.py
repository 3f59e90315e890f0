import pytest

from agents.diagnostics import diagnose
from agents.links import tool_link
from tests.support.builders import make_agent, make_tool
from tests.tools.helpers import URL, change, refused, schema_of
from tools.rules.json_schema import clean_json_schema, schema_slips
from workspaces.actors import SYSTEM, Actor, Door

TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("schema", "remedy"),
    [
        (schema_of(email=TEXT | {"required": True}), 'al lado de "properties": "required": ["email"].'),
        (schema_of(email={"type": "texto"}), 'En «email», "texto" no es un tipo válido. Escribe "string".'),
        (schema_of(dia={"type": "date"}), '"type": "string", "format": "date"'),
        (schema_of(a={"type": ["string", "nulo"]}), "Los tipos son: string, number"),
        (schema_of(email="string"), 'En «email» va un objeto entre llaves, como {"type": "string"}'),
        (schema_of(a=TEXT, required=["a"]), '"required" quedó dentro de "properties"'),
        (schema_of(a=TEXT) | {"required": "a"}, '"required" debe ser una lista entre corchetes'),
        (schema_of(a=TEXT) | {"required": ["a", "a"]}, "tiene un valor repetido"),
        (schema_of(a=schema_of(b={"maximum": "10"})), 'En «a.b», "maximum" debe ser un número sin comillas'),
        (schema_of(a={"anyOf": ["string"]}), "va un objeto entre llaves"),
        (schema_of(a={"type": "array", "items": "string"}), '"items" debe ser un objeto entre llaves'),
    ],
)
def test_an_invalid_schema_is_explained_with_its_remedy(schema, remedy):
    assert remedy in refused(clean_json_schema, schema).message


@pytest.mark.parametrize(
    ("schema", "remedy"),
    [
        (schema_of(email=TEXT) | {"required": ["emial"]}, '¿Quisiste decir "email"?'),
        ({"type": "object", "propiedades": {"email": TEXT}}, 'Escribe "properties".'),
        (schema_of(email={"tpye": "string"}), 'Escribe "type".'),
        (schema_of(email=TEXT | {"maxlength": 5}), 'Escribe "maxLength".'),
    ],
)
def test_a_slip_is_refused_by_the_form_and_only_diagnosed_for_the_api(workspace, schema, remedy):
    tool, agent = make_tool(workspace, URL, jsonSchema=schema), make_agent(workspace)
    tool_link(agent=agent, tool=tool, actor=SYSTEM)

    [problem] = [problem for problem in diagnose(agent) if problem.code == "schema_slip"]
    assert remedy in problem.message
    assert remedy in refused(change, tool, Actor(Door.STUDIO_TOOL_FORM)).message_dict["settings.jsonSchema"][0]


def test_annotations_and_names_declared_in_another_branch_are_no_slips():
    either = schema_of(a=TEXT) | {"anyOf": [schema_of(b=TEXT) | {"required": ["a"]}], "required": ["b"]}
    noted = TEXT | {
        "example": "1",
        "nullable": True,
        "x-type": 1,
        "deprecated": False,
        "$comment": "",
        "readOnly": True,
    }
    assert schema_slips(schema_of(tipo=either, propiedades=noted) | {"$schema": "x", "$id": "x"}) == []
