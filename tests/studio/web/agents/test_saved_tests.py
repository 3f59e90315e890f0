import pytest
from playwright.sync_api import expect

from agents.checks.models import SavedTest, SavedTestRun
from agents.checks.services import run_create
from tests.agents.checks.helpers import change, finish, save, talk
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.model_server import call, say
from tests.support.pages import form_data, resubmit, url
from workspaces.actors import SYSTEM

PARAMETERS = [
    {"name": "numero", "type": "string"},
    {"name": "monto", "type": "number"},
    {"name": "talles", "type": "array"},
    {"name": "nota", "type": "string"},
]
ARGUMENTS = {"numero": "1042", "monto": 10.5, "talles": ["M"], "nota": "<b>Dos</b>\nlíneas"}


@pytest.fixture
def agent(workspace, model_server, endpoint):
    def obeys_its_prompt(request):
        uses_tool = "consultar_pedido" in request.system and not request.ends_with_result
        return call("consultar_pedido", ARGUMENTS) if uses_tool else say("Ya <i>salió</i>.")

    model_server.default = obeys_its_prompt
    agent = make_agent(workspace, prompt="Usa consultar_pedido.")
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent, parameters=PARAMETERS)
    return agent


@pytest.fixture
def saved(agent, model_server):
    talk(chat := start_chat(agent, make_contact(agent.workspace)), model_server, "Mi pedido")
    return save(chat)


def test_the_editor_changes_only_what_was_touched(studio, workspace, saved):
    address = url(workspace, "saved-test-edit", saved.pk)
    assert resubmit(studio, address).status_code == 302
    assert SavedTest.objects.get().expectations == saved.expectations

    typed = {"0-calls-0-arguments-0-match": "any", "0-calls-0-arguments-2-value": '["L"]', "0-calls-0-error": "timeout"}
    resubmit(
        studio, address, forbidden_functions="consultar_pedido", **typed, **{"0-requiredWords": "uno\r\n\r\ndos y"}
    )

    test = SavedTest.objects.get()
    [turn] = test.expectations
    rules = turn["calls"][0]["arguments"]
    assert (rules["numero"]["match"], rules["talles"]["value"], turn["calls"][0]["error"]) == ("any", ["L"], "timeout")
    assert (turn["requiredWords"], test.forbidden_functions) == (["uno", "dos y"], ["consultar_pedido"])


def test_a_refusal_stands_at_its_field_and_keeps_what_was_typed(studio, workspace, saved):
    typed = {"0-calls-0-arguments-1-value": "", "0-forbiddenWords": "gratis"}

    page = resubmit(studio, url(workspace, "saved-test-edit", saved.pk), **typed)

    assert list(page.context["form"].errors) == ["0-calls-0-arguments-1-value"]
    assert typed.items() <= form_data(page).items()


def test_the_list_shows_a_verdict_only_for_the_saved_agent_and_the_test_as_it_is(studio, workspace, agent, saved):
    def verdict():
        [(_test, score, _run)] = studio.get(url(workspace, "agent-tests", agent.pk)).context["items"]
        return score and score.passed

    finish(run_create(agent=agent, actor=SYSTEM))
    draft = finish(run_create(agent=agent, changes={"prompt": "Saluda."}, actor=SYSTEM)).run
    assert verdict() is True
    page = studio.get(url(workspace, "test-run-detail", draft.pk)).text
    assert ("No llamó a consultar_pedido." in page, "<i>salió" in page, "<b>Dos" in page) == (True, False, False)

    change(saved, allow_other_calls=True)
    assert verdict() is None


def test_trying_again_stops_the_run_that_the_form_was_showing(studio, workspace, agent, saved):
    address, typed = (
        url(workspace, "agent-try", agent.pk),
        form_data(studio.get(url(workspace, "agent-edit", agent.pk))),
    )
    first = form_data(studio.post(address, typed))

    studio.post(address, typed | first)

    assert list(SavedTestRun.objects.order_by("created_at").values_list("status", "is_draft")) == [
        ("cancelled", False),
        ("queued", False),
    ]
    assert "no tiene un servidor propio" in studio.post(address, typed | {"provider": "own"}).text


def test_whatever_deletes_a_test_or_leaves_its_copy_says_so_first(studio, workspace, agent, saved):
    for name, row, words in [
        ("contact-delete", saved.contact, "También se borra la prueba guardada"),
        ("conversation-delete", saved.conversation, "«Pedido» conserva una copia"),
        ("agent-delete", agent, "Se borrará su prueba guardada"),
        ("agent-move", agent, "Se borrará su prueba guardada"),
    ]:
        assert words in studio.get(url(workspace, name, row.pk)).text


def test_a_chat_becomes_a_test_that_catches_a_broken_prompt_before_it_is_saved(page, site, owner, agent, endpoint):
    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    site.sign_in(page, owner)
    page.goto(site.url + url(agent.workspace, "agent-edit", agent.pk))
    expect(page.get_by_text("Probar antes de guardar")).to_have_count(0)
    press("Chat de prueba", "link")
    page.get_by_label("Mensaje", exact=True).fill("¿Dónde está mi pedido 1042?")
    press("Enviar")
    expect(page.get_by_text("Ya <i>salió</i>.")).to_be_visible()
    press("Guardar como prueba", "link")
    press("Guardar prueba")
    page.get_by_label("La respuesta debe decir").fill("salió")
    press("Guardar y probar")
    expect(page.get_by_role("heading", name="Pasó la prueba")).to_be_visible()

    press("Configuración", "link")
    page.get_by_label("Prompt").fill("Saluda.")
    page.get_by_label("Cuántas veces repetir").select_option("3")
    press("Probar antes de guardar")

    expect(page.get_by_text("No llamó a consultar_pedido.")).to_be_visible()
    expect(page.get_by_text("Pasó 0 de 3 veces")).to_be_visible()
    expect(page.get_by_label("Prompt")).to_have_value("Saluda.")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    agent.refresh_from_db()
    assert (agent.prompt, len(endpoint.requests)) == ("Usa consultar_pedido.", 1)
