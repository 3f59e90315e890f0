import pytest

from agents.models import Agent
from agents.services import agent_delete
from studio.demo import samples
from studio.demo.memory import Memory
from tools.models import Tool
from tools.services import tool_create, tool_delete, tool_update
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact
from workspaces.models import User, Workspace
from workspaces.scoping import across_workspaces


@pytest.fixture
def run(db, settings, tmp_path):
    """What a start of the demo does to the database, with its shop on the given port."""

    def run(port=4001):
        memory = Memory(tmp_path)
        memory.remember_port(port)
        settings.EGRESS_ALLOW = [f"127.0.0.1:{port}"]
        samples.create_once(memory)
        assert samples.follow_shop(memory) == []
        return memory

    with across_workspaces():
        yield run


def counts():
    return [model.objects.count() for model in (User, Workspace, Agent, Tool, Contact)]


def test_a_second_run_changes_nothing(run):
    first = run()
    second = run()
    assert counts() == [1, 1, 1, 2, 1]
    assert Tool.history.count() == 2
    assert (first.password, first.token) == (second.password, second.token)
    assert all(tool.function_name in Agent.objects.get().prompt for tool in Tool.objects.all())


def test_what_the_admin_renamed_or_deleted_stays_so(run):
    run()
    User.objects.update(email="yo@example.com")
    Workspace.objects.update(name="Mi tienda")
    agent_delete(agent=Agent.objects.get(), actor=SYSTEM)
    tool_delete(tool=Tool.objects.get(function_name="consultar_pedido"), actor=SYSTEM)
    run(port=4002)
    assert counts() == [1, 1, 0, 1, 1]
    assert samples.sample_user().email == "yo@example.com"


def test_a_deleted_account_is_not_brought_back(run):
    run()
    User.objects.all().delete()
    run()
    assert counts() == [0, 1, 1, 2, 1]


def test_somebody_elses_account_is_not_taken_over(run):
    theirs = User.objects.create_user(samples.USER_EMAIL, "la-suya")
    memory = run()
    assert samples.sample_user() != theirs
    assert samples.sample_user().check_password(memory.password)
    assert not Workspace.objects.filter(membership__user=theirs).exists()


def test_tools_follow_the_shop_to_a_new_port_and_keep_their_edits(run):
    run()
    edits = {"headers": {"X-Mio": "valor"}, "timeoutMs": 5000, "endpointUrl": "https://127.0.0.1:4001/pedidos?v=2"}
    edited = Tool.objects.get(function_name="consultar_pedido")
    tool_update(tool=edited, changes={"function_name": "mi_pedido", "settings": edits}, actor=SYSTEM)
    own = {"name": "Otra", "function_name": "otra", "description": "Llama a otro servidor."}
    own["settings"] = {"endpointUrl": "https://api.example.com/pedidos"}
    tool_create(workspace=edited.workspace, values=own, actor=SYSTEM)

    run(port=4002)

    assert {tool.function_name: tool.settings["endpointUrl"] for tool in Tool.objects.all()} == {
        "mi_pedido": "https://127.0.0.1:4002/pedidos?v=2",
        "reprogramar_entrega": "https://127.0.0.1:4002/pedidos/reprogramar",
        "otra": "https://api.example.com/pedidos",
    }
    edited.refresh_from_db()
    assert edited.header_values.reveal() == {"X-Mio": "valor"}
    assert edited.timeout_ms == 5000
