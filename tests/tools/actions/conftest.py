import pytest

from tools.actions.services import action_create
from workspaces.actors import SYSTEM
from workspaces.contacts.services import property_definition_create


@pytest.fixture
def properties(workspace):
    types = {"etapa": "text", "saldo": "number", "vip": "boolean", "turno": "date"}
    return {
        codename: property_definition_create(
            workspace=workspace, values={"codename": codename, "label": codename.title(), "type": kind}, actor=SYSTEM
        )
        for codename, kind in types.items()
    }


@pytest.fixture
def make_action(workspace, properties, endpoint):
    def make(**values):
        values = {"name": "Avisar al CRM", "codename": "etapa", "url": endpoint.url("/avisos"), **values}
        return action_create(workspace=workspace, values=values, actor=SYSTEM)

    return make
