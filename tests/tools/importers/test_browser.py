from django.urls import reverse
from playwright.sync_api import expect

from agents.links import linked_tools
from tests.support.builders import make_agent, run
from tests.tools.importers.helpers import shop_document
from tools.models import Tool


def test_from_a_pasted_command_to_a_successful_trial(page, site, endpoint, workspace, owner):
    agent, url = make_agent(workspace), f"https://{endpoint.host_port}/pedidos"
    endpoint.respond({"estado": "en camino"})
    site.sign_in(page, owner)
    page.goto(site.url + reverse("tool-import-curl", args=[workspace.pk]) + f"?agente={agent.pk}")
    page.get_by_label("Comando cURL").fill(f"$ curl '{url}?numero=00123' \\\n  -H 'Authorization: Bearer s3creto'")
    page.get_by_role("button", name="Completar el formulario").click()

    expect(page.get_by_label("URL del Endpoint")).to_have_value(url)
    trial = page.get_by_role("region", name="Probar")
    trial.get_by_label("Argumentos").fill('{"numero": "00456"}')
    trial.get_by_role("button", name="Probar").click()
    expect(trial).to_contain_text("en camino")
    (received,) = endpoint.requests
    assert (received.target, received.headers["Authorization"]) == ("/pedidos?numero=00456", "Bearer s3creto")
    assert not Tool.objects.exists()

    page.get_by_role("button", name="Crear Herramienta").click()
    expect(page.get_by_text("Creaste «Consultar pedidos»")).to_be_visible()
    assert linked_tools(agent).get().header_values.reveal() == {"Authorization": "Bearer s3creto"}


def test_from_an_uploaded_document_to_a_working_tool(page, site, endpoint, workspace, owner):
    site.sign_in(page, owner)
    page.goto(site.url + reverse("tool-import", args=[workspace.pk]))
    upload = {"name": "tienda.json", "mimeType": "application/json", "buffer": shop_document().encode()}
    page.get_by_label("Archivo").set_input_files(upload)
    page.get_by_label("URL base").fill(f"https://{endpoint.host_port}")
    page.get_by_role("button", name="Ver las operaciones").click()

    page.get_by_label("Buscar operaciones").fill("créar POST")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    page.get_by_role("button", name="Marcar las visibles").click()
    expect(page.get_by_text("Marcadas: 1 / 3")).to_be_visible()
    page.get_by_label("Token de acceso").fill("s3creto")
    page.get_by_role("button", name="Crear herramientas").click()
    expect(page.get_by_text("Creaste 1 herramienta.")).to_be_visible()

    run(Tool.objects.get(), {"producto": "mate"})
    (received,) = endpoint.requests
    assert (received.json, received.headers["Authorization"]) == ({"producto": "mate"}, "Bearer s3creto")
