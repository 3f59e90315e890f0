import re

import pytest
from playwright.sync_api import expect

from tests.support.builders import make_contact, make_tool
from tests.support.pages import url
from tools.models import Tool
from tools.rules.parameter_schema import model_schema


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
    form.get_by_label("Valores permitidos").fill("rojo\nazul")
    form.get_by_role("button", name="Rellenar con un ejemplo").click()
    expect(form.get_by_label("Argumentos", exact=True)).to_have_value('{\n  "color": "rojo"\n}')
    form.get_by_role("button", name="Probar").click()
    expect(form.locator("#trial-result")).to_contain_text("Remera")
    expect(form.get_by_text("Escribe la URL.")).to_have_count(0)
    expect(form.get_by_text("Revisa los campos marcados.")).to_have_count(0)

    form.locator("summary", has_text="Escribir las reglas a mano").click()
    form.get_by_label("Filtro de la respuesta").fill("productos[].nombre")
    expect(form.locator("#filter-preview pre")).to_have_text('["Remera"]')
    assert [request.json["color"] for request in endpoint.requests] == ["rojo"]
    assert not Tool.objects.exists()


def test_an_example_body_becomes_a_template_and_ticks_become_rules(endpoint, form, workspace):
    make_contact(workspace, first_name="Ana", whatsapp_number="+5491155550100")
    order = {"Teléfono": "+54 9 11 5555-0100", "correo": "ana@example.com", "estado": "enviado"}
    endpoint.respond({"ok": True, "pedidos": [order]})
    form.on("dialog", lambda dialog: dialog.accept())
    form.reload()
    form.get_by_label("Nombre de la Herramienta").fill("Pedidos")
    form.get_by_label("URL del Endpoint").fill(endpoint.url("/buscar"))
    form.locator("summary", has_text="Solicitud").click()
    example = '{"2": 12345678901234567890, "1": {"Número": 1042, "tel": "+1", "sede": 3, "talles": ["S"]}}'
    form.get_by_label("Cuerpo", exact=True).fill(example)

    def field(name):
        return form.get_by_role("group", name=f"1 › {name}", exact=True)

    for name in ("Número", "tel", "talles"):
        field(name).get_by_label("Quién lo completa").select_option(label="El modelo: un parámetro nuevo")
    field("tel").get_by_label("Quién lo completa").select_option("{{contact.whatsappNumber}}")
    field("sede").get_by_label("Valor fijo").fill("7")
    form.get_by_label("Solo lee datos").check()
    expect(form.locator("#request-preview pre")).to_contain_text('"tel":"{{contact.whatsappNumber}}","sede":7')
    assert endpoint.requests == []

    form.get_by_label("Descripción").fill("Busca los pedidos.")
    form.get_by_label("Argumentos", exact=True).fill('{"numero": 5, "talles": ["M", "L"]}')
    form.get_by_label("Contacto", exact=True).select_option(index=1)
    form.get_by_role("button", name="Probar").click()
    form.get_by_label("Lo ve el modelo: pedidos", exact=True).check()
    form.get_by_label("Lo ve el modelo: pedidos › estado").check()
    form.get_by_label("Indica un error: ok").check()
    form.get_by_label("Dice de quién es: pedidos › correo").check()
    expect(form.get_by_label("El dueño debe coincidir")).to_have_value("{{contact.email}}")
    form.get_by_label("Dice de quién es: pedidos › Teléfono").check()
    form.get_by_label("El dueño debe coincidir").select_option(label="WhatsApp")
    expect(form.locator("#filter-preview pre")).to_have_text('{"pedidos":[{"estado":"enviado"}]}')
    form.get_by_role("button", name="Crear Herramienta").click()

    expect(form.get_by_text("Creaste «Pedidos»")).to_be_visible()
    [request] = endpoint.requests
    sent = {"Número": 5, "tel": "+5491155550100", "sede": 7, "talles": ["M", "L"]}
    assert list(request.json.items()) == [("2", 12345678901234567890), ("1", sent)]
    settings = Tool.objects.get().settings
    assert [(row["name"], row["type"]) for row in settings["parameters"]] == [("numero", "number"), ("talles", "array")]
    assert "1042" not in str(settings)
    assert settings["errorWhen"] == "ok == `false`"
    assert settings["ownerCheck"] == {"path": 'pedidos[]."Teléfono"', "equals": "{{contact.whatsappNumber}}"}


@pytest.mark.parametrize("mode", ["parameters", "jsonSchema"])
def test_fixing_a_field_keeps_its_type_and_takes_its_parameter_away_until_it_is_chosen_again(
    page, site, workspace, owner, mode
):
    rules = {"precio": {"type": "number"}, "codigo": {"type": "string", "pattern": "^[A-Z]+$", "description": "El SKU"}}
    declared = {
        "parameters": [{"name": name, **rule} for name, rule in rules.items()],
        "jsonSchema": {"type": "object", "properties": rules},
    }
    template = {"precio": "{{arg.precio}}", "sku": "{{arg.codigo}}"}
    tool = make_tool(workspace, "https://api.example.com/pagos", bodyTemplate=template, **{mode: declared[mode]})
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "tool-edit", tool.pk))

    price, code = (page.get_by_role("group", name=name, exact=True) for name in template)
    for field in (price, code):
        field.get_by_label("Quién lo completa").select_option(label="Un valor fijo")
    price.get_by_label("Valor fijo").fill("450,5")
    code.get_by_label("Quién lo completa").select_option(label="El modelo: codigo")
    page.get_by_role("button", name="Guardar cambios").click()

    expect(page.get_by_text("Guardaste")).to_be_visible()
    saved = Tool.objects.get().settings
    assert saved["bodyTemplate"] == template | {"precio": 450.5}
    assert model_schema(saved) == {"type": "object", "properties": {"codigo": rules["codigo"]}}


def test_the_price_inside_an_imported_order_is_fixed_without_writing_json(page, site, workspace, owner):
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "tool-import-curl"))
    body = '{"items": [{"title": "Mate", "quantity": 1, "unit_price": 450}]}'
    page.get_by_label("Comando cURL").fill(f"curl https://api.example.com/pagos --json '{body}'")
    page.get_by_role("button", name="Completar el formulario").click()

    def choose(field, label):
        page.get_by_role("group", name=field, exact=True).get_by_label("Quién lo completa").select_option(label=label)

    choose("items", "Elegir campo por campo")
    choose("items › 1 › unit_price", "Un valor fijo")
    # Giving the list back to the model, and taking it again, loses nothing.
    choose("items", "El modelo: items")
    expect(page.locator("#request-preview pre")).to_contain_text('"unit_price":1}')
    choose("items", "Un valor fijo")
    price = page.get_by_role("group", name="items › 1 › unit_price")
    for typed, warning in (("4.500", "ese punto como decimal"), ("$ 4500", "se enviará como texto"), ("4500", "")):
        price.get_by_label("Valor fijo").fill(typed)
        expect(price.locator("[data-warning]")).to_have_text(re.compile(warning or "^$"))
    page.get_by_role("button", name="Crear Herramienta").click()

    expect(page.get_by_text("Creaste")).to_be_visible()
    saved = Tool.objects.get().settings
    item = {"title": "{{arg.title}}", "quantity": "{{arg.quantity}}", "unit_price": 4500}
    assert saved["bodyTemplate"] == {"items": [item]}
    assert list(model_schema(saved)["properties"]) == ["title", "quantity"]


def test_leaving_a_refused_form_asks_first(form):
    form.get_by_role("button", name="Crear Herramienta").click()
    expect(form.get_by_label("URL del Endpoint")).to_be_focused()
    asked = []
    form.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    form.get_by_role("link", name="Contactos").click()
    form.wait_for_url("**/contactos/")
    assert asked == ["beforeunload"]
