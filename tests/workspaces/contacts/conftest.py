import pytest

from workspaces.contacts.services import contact_create, property_definition_create


@pytest.fixture
def definitions(workspace, actor):
    types = {"dni": "text", "puntos": "number", "vip": "boolean", "alta": "date"}
    return {
        codename: property_definition_create(
            workspace=workspace, values={"codename": codename, "label": codename.title(), "type": kind}, actor=actor
        )
        for codename, kind in types.items()
    }


@pytest.fixture
def add(workspace, definitions, actor):
    return lambda **values: contact_create(workspace=workspace, values=values, actor=actor)
