from django.test import Client
from playwright.sync_api import expect

from agents.model_access import choose_model
from agents.models import Agent, ProviderKey
from tests.support.builders import make_agent
from tests.support.model_server import call
from tests.support.pages import url

SERVER = {"provider": "own", "url": "https://ia.example.com/v1", "key": "clave-del-servidor", "model": "llama"}


def test_an_own_server_is_tried_before_it_is_saved(studio, workspace, own_server):
    own_server.default = call("confirm_connection")
    typed = SERVER | {"url": own_server.compatible_url}
    assert "Aún falta guardar" in studio.post(url(workspace, "model-check"), typed).text
    assert not ProviderKey.objects.exists()

    studio.post(url(workspace, "model-settings"), typed)
    checked = studio.post(url(workspace, "model-check"), typed | {"key": "********"}).text
    assert "Conexión correcta" in checked and "Aún falta guardar" not in checked
    assert [request.headers["Authorization"] for request in own_server.requests] == ["Bearer clave-del-servidor"] * 2


def test_neither_button_takes_the_stored_key_to_another_host(studio, workspace, own_server):
    studio.post(url(workspace, "model-settings"), SERVER)
    moved = SERVER | {"url": own_server.compatible_url, "key": "********"}
    for page in ("model-check", "model-settings"):
        refused = studio.post(url(workspace, page), moved).text
        assert "vuelve a escribir la clave" in refused and SERVER["key"] not in refused
    assert (ProviderKey.objects.get().url, own_server.requests) == (SERVER["url"], [])


def test_the_check_refuses_an_address_that_is_not_public(studio, workspace, own_server, settings):
    settings.EGRESS_ALLOW = []
    checked = studio.post(url(workspace, "model-check"), SERVER | {"url": own_server.compatible_url})
    assert "debe ser pública" in checked.text
    assert own_server.requests == []


def test_text_that_cannot_be_stored_is_refused_by_both_buttons(studio, workspace):
    for page in ("model-check", "model-settings"):
        assert "caracteres nulos" in studio.post(url(workspace, page), SERVER | {"model": "a\x00"}).text


def test_a_viewer_sees_the_server_but_cannot_change_it(studio, workspace, viewer):
    address, reader = url(workspace, "model-settings"), Client()
    studio.post(address, SERVER)
    reader.force_login(viewer)
    assert SERVER["url"] in reader.get(address).text
    assert reader.post(url(workspace, "model-remove", "own")).status_code == 403
    for _ in range(2):
        assert studio.post(url(workspace, "model-remove", "own")).status_code == 302
    assert not ProviderKey.objects.exists()


def test_the_check_says_when_an_anthropic_key_needs_a_workspace_id(studio, workspace, model_server):
    model_server.default = call("confirm_connection")
    typed = {"provider": "anthropic", "key": "sk-ant-unscoped", "model": "claude-haiku-5-5"}
    assert "necesita un ID de workspace" in studio.post(url(workspace, "model-check"), typed).text
    studio.post(url(workspace, "model-settings"), typed | {"anthropic_workspace_id": "wrkspc_01"})
    saved = typed | {"key": "********", "anthropic_workspace_id": "wrkspc_01"}
    assert "Conexión correcta" in studio.post(url(workspace, "model-check"), saved).text


def test_removing_a_server_asks_first_and_names_what_becomes_of_each_agent(studio, workspace):
    studio.post(url(workspace, "model-settings"), SERVER)
    make_agent(workspace, name="Fijo", model="own:llama")
    make_agent(workspace, name="Libre")
    make_agent(workspace, name="Doble", model="simulator", fallback_model="own:llama")
    make_agent(workspace, name="Ajeno", model="simulator")

    assert studio.get(url(workspace, "model-remove", "own")).context["consequences"] == [
        "Se quedarán sin modelo de respaldo: Doble.",
        "Dejarán de responder: Fijo.",
        "Pasarán a usar Simulador (sin IA): Libre.",
    ]
    assert ProviderKey.objects.exists()


def test_enter_in_the_test_models_box_checks_the_connection(model_server, page, site, workspace, owner, settings):
    settings.PROVIDER_URLS = {**settings.PROVIDER_URLS, "compatible": model_server.compatible_url}
    model_server.default = call("confirm_connection")
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "model-settings"))
    box, result = page.locator("#compatible-model"), page.locator("#compatible-check")

    box.fill("")
    box.press("Enter")
    expect(result).to_contain_text("Escribe un modelo en «Modelo para la prueba»")
    box.fill("llama")
    box.press("Enter")
    expect(result).to_contain_text("Conexión correcta: llama")


def test_a_preset_becomes_an_agents_second_model(page, site, workspace, owner):
    agent = make_agent(workspace)
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "model-settings"))
    card = page.get_by_role("form", name="Servidor propio")
    card.get_by_role("button", name="Groq").click()
    page.keyboard.type("clave-de-groq")
    card.get_by_role("button", name="DeepSeek").click()
    expect(card.get_by_label("Clave de API")).to_be_empty()
    page.keyboard.type("clave-de-deepseek")
    page.keyboard.press("Enter")
    expect(card.get_by_label("Clave de API")).to_have_value("********")

    page.goto(site.url + url(workspace, "agent-edit", agent.pk))
    page.get_by_text("Si el proveedor se cae").click()
    expect(page.get_by_label("Modelo de respaldo")).to_be_hidden()
    page.get_by_label("Proveedor de respaldo").select_option("anthropic")
    expect(page.locator("[data-code=no_fallback_model]")).to_be_visible()
    page.get_by_label("Proveedor de respaldo").select_option("own")
    expect(page.get_by_label("Modelo de respaldo")).to_have_attribute("placeholder", "deepseek-flash")
    page.get_by_role("button", name="Guardar cambios").click()
    expect(page.get_by_text("Guardaste el agente")).to_be_visible()

    choice = choose_model(Agent.objects.get().fallback_model)
    assert (choice.name, choice.api_key) == ("own:deepseek-flash", "clave-de-deepseek")
    assert choice.base_url == "https://api.deepseek.com"
