import pytest
from playwright.sync_api import expect

from tests.support.pages import url
from tools.models import Tool


@pytest.fixture
def form(page, site, workspace, owner):
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "tool-create"))
    page.get_by_label("Nombre de la Herramienta").fill("Catálogo del año")
    page.get_by_label("Descripción").fill("Lista los productos.")
    expect(page.get_by_label("Nombre de la Función")).to_have_value("catalogo_del_anio")
    return page


def test_rows_modes_and_placeholders_lose_nothing(form):
    form.get_by_label("Nombre de la Función").fill("catalogo")
    form.get_by_label("Nombre de la Herramienta").fill("Otro nombre")
    form.get_by_label("URL del Endpoint").fill("https://api.example.com/catalogo")
    for name in ("sobra", "talles", "correo"):
        form.get_by_role("button", name="Agregar parámetro", exact=True).click()
        form.keyboard.type(name)
    form.get_by_role("button", name="Quitar fila").first.click()
    form.get_by_label("Tipo", exact=True).first.select_option("array")
    form.get_by_label("Tipo de los elementos").first.select_option("number")
    form.get_by_label("Qué debe enviar el modelo").last.fill("Envía")
    form.get_by_role("button", name="{{contact.email}}").click()

    form.get_by_label("JSON Schema").check()
    expect(form.get_by_label("Nombre del parámetro").first).to_be_hidden()
    form.get_by_label("Esquema de los argumentos").fill('{"type": "object"}')
    form.get_by_label("Estructurado").check()
    form.get_by_label("JSON Schema").check()
    expect(form.get_by_label("Esquema de los argumentos")).to_have_value('{"type": "object"}')
    form.get_by_label("Estructurado").check()
    form.get_by_label("URL del Endpoint").press("Enter")

    expect(form.get_by_text("Creaste «Otro nombre»")).to_be_visible()
    tool = Tool.objects.get()
    assert tool.function_name == "catalogo"
    assert "jsonSchema" not in tool.settings
    assert tool.settings["parameters"] == [
        {"name": "talles", "type": "array", "itemType": "number", "description": "", "required": False},
        {"name": "correo", "type": "string", "description": "Envía {{contact.email}}", "required": False},
    ]


def test_probar_points_at_what_is_missing_then_runs_and_previews_a_filter(endpoint, form):
    endpoint.respond({"productos": [{"nombre": "Remera", "costo": 3}]})
    form.get_by_role("button", name="Probar").click()
    expect(form.get_by_text("Escribe la URL.")).to_be_visible()
    expect(form.get_by_label("URL del Endpoint")).to_be_focused()

    form.keyboard.type(endpoint.url("/catalogo"))
    form.get_by_role("button", name="Agregar parámetro", exact=True).click()
    form.keyboard.type("color")
    form.get_by_label("Valores permitidos").fill("rojo, azul")
    form.get_by_role("button", name="Rellenar con un ejemplo").click()
    expect(form.get_by_label("Argumentos", exact=True)).to_have_value('{\n  "color": "rojo"\n}')
    form.get_by_role("button", name="Probar").click()
    expect(form.locator("#trial-result")).to_contain_text("Remera")
    expect(form.get_by_text("Escribe la URL.")).to_have_count(0)
    expect(form.get_by_text("Revisa los campos marcados.")).to_have_count(0)

    form.locator("summary", has_text="Opciones avanzadas").click()
    form.get_by_label("Filtro de la respuesta").fill("productos[].nombre")
    expect(form.locator("#filter-preview pre")).to_have_text('["Remera"]')
    assert [request.json["color"] for request in endpoint.requests] == ["rojo"]
    assert not Tool.objects.exists()


def test_leaving_a_refused_form_asks_first(form):
    form.get_by_role("button", name="Crear Herramienta").click()
    expect(form.get_by_label("URL del Endpoint")).to_be_focused()
    asked = []
    form.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    form.get_by_role("link", name="Contactos").click()
    form.wait_for_url("**/contactos/")
    assert asked == ["beforeunload"]
