from tests.workspaces.contacts.conftest import add, definitions  # noqa: F401
