import json
import re

import pytest

from tests.support.builders import make_agent, make_contact, make_tool, run
from tests.support.pages import form_data, resubmit, url
from tools.credentials.services import credential_create
from tools.models import Tool, ToolCall
from tools.services import tool_update

URL = "https://api.example.com/pedidos"
TYPED = {
    "name": "Consultar pedido",
    "function_name": "consultar_pedido",
    "description": "Busca un pedido por su número.",
    "endpointUrl": URL,
    "method": "POST",
    "mode": "structured",
}
HTMX = {"HX-Request": "true"}


@pytest.fixture
def agent(workspace):
    return make_agent(workspace)


@pytest.fixture
def create(studio, workspace, agent):
    return lambda **typed: studio.post(url(workspace, "tool-create-for-agent", agent.pk), TYPED | typed)


def test_the_form_has_exactly_these_labels(studio, workspace, agent):
    page = studio.get(url(workspace, "tool-create-for-agent", agent.pk)).text
    labels = ["Nombre de la Herramienta", "Nombre de la Función", "Descripción", "URL del Endpoint", "Método"]
    for label in [*labels, "Headers Personalizados", "Parámetros", "Estructurado", "JSON Schema", "Crear Herramienta"]:
        assert re.search(rf">\s*{label}</", page)
    assert "timeoutMs" not in page
    assert "metadataInBody" not in page


def test_the_form_explains_placeholders_and_points_to_integrations(studio, workspace):
    page = studio.get(url(workspace, "tool-create")).text
    assert "El modelo tiene que enviarlo tal cual, así que pídeselo en la descripción" in page
    assert f'href="{url(workspace, "integration-list")}">mira las integraciones' in page


def test_creating_links_the_tool_to_the_agent(create, agent):
    assert create().status_code == 302
    assert agent.links.get().tool.function_name == "consultar_pedido"


def test_input_as_people_type_it_is_saved_clean(create):
    rows = {
        "headers-0-name": " Authorization: ",
        "headers-0-value": " Bearer abc123 ",
        "headers-1-name": "",
        "headers-1-value": "",
        "parameters-0-name": "",
        "parameters-0-type": "string",
        "parameters-4-name": " talle ",
        "parameters-4-type": "string",
        "parameters-4-enum": "S, M,L,",
        "parameters-4-required": "on",
    }
    create(name=" Consultar pedido\n", endpointUrl=" HTTPS://Api.Example.com/pedidos\n", method="post", **rows)

    tool = Tool.objects.get()
    assert tool.name == "Consultar pedido"
    assert tool.header_values.reveal() == {"Authorization": "Bearer abc123"}
    assert tool.settings == {
        "endpointUrl": URL,
        "method": "POST",
        "headers": {"Authorization": "********"},
        "parameters": [
            {"name": "talle", "type": "string", "description": "", "required": True, "enum": ["S", "M", "L"]}
        ],
    }


@pytest.mark.parametrize(
    ("mode", "saved", "left_out"), [("structured", "parameters", "jsonSchema"), ("schema", "jsonSchema", "parameters")]
)
def test_only_the_chosen_mode_is_saved(create, mode, saved, left_out):
    create(mode=mode, jsonSchema='\ufeff{\r\n"type": "object"}', **{"parameters-0-name": "numero"})
    settings = Tool.objects.get().settings
    assert settings[saved]
    assert left_out not in settings


def test_every_refusal_stands_beside_its_field_and_nothing_typed_is_lost(create):
    typed = {
        "function_name": "Consultar Pedido",
        "description": "corta",
        "endpointUrl": "http://api.example.com",
        "jsonSchema": "{a medio escribir",
        "headers-0-name": "Host",
        "headers-0-value": "otro",
        "headers-2-name": "X-Clave",
        "headers-2-value": "{{contact.email}}",
        "parameters-0-name": "",
        "parameters-3-name": "año",
        "bound-0-name": "telefono",
        "bound-0-value": "{contact.phoneNumber}",
    }
    response = create(**typed)

    form = response.context["form"]
    assert set(form.errors) == {"function_name", "description", "endpointUrl"}
    assert "consultar_pedido" in form.errors["function_name"][0]
    assert [set(row.errors) for row in form.headers] == [{"name"}, {"value"}]
    assert [set(row.errors) for row in form.parameters] == [set(), {"name"}]
    assert [set(row.errors) for row in form.bound_parameters] == [{"value"}]
    assert "anio" in response.text
    assert form_data(response).items() >= typed.items()
    assert "no-store" in response["Cache-Control"]
    assert not Tool.objects.exists()


@pytest.mark.parametrize(
    ("kind", "typed", "saved"),
    [
        ("string", '["S", "M"]', ["S", "M"]),
        ("string", "“S”, 'M'", ["S", "M"]),
        ("string", '"Córdoba, centro", Salta', ["Córdoba, centro", "Salta"]),
        ("string", """32", O'Higgins, [a]""", ['32"', "O'Higgins", "[a]"]),
        ("number", "1,2,3", [1, 2, 3]),
        ("number", "0.5, 1", [0.5, 1]),
    ],
)
def test_allowed_values_are_read_as_typed_and_survive_an_edit(studio, workspace, create, kind, typed, saved):
    create(**{"parameters-0-name": "talle", "parameters-0-type": kind, "parameters-0-enum": typed})
    address = url(workspace, "tool-edit", Tool.objects.get().pk)
    shown = form_data(studio.get(address))
    studio.post(address, shown | {"parameters-0-enum": shown["parameters-0-enum"] + ", 9"})
    assert Tool.objects.get().settings["parameters"][0]["enum"] == [*saved, 9 if kind == "number" else "9"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"parameters-0-name": "kilos", "parameters-0-type": "number", "parameters-0-enum": "0,5, 1"}, "con punto"),
        ({"headers-0-name": "Authorization: Bearer abc"}, "Aquí va solo el nombre."),
        ({"endpointUrl": URL + "/{{numero}}"}, "lleva una sola llave"),
        ({"endpointUrl": URL + "/:numero", "parameters-0-name": "numero"}, "escribe {numero}"),
        ({"mode": "schema", "jsonSchema": "\r\n"}, "Escribe el esquema."),
        ({"mode": "schema", "jsonSchema": "```json\n{}\n```"}, "Quita las líneas"),
        ({"mode": "schema", "jsonSchema": "{ // pedido\n}"}, "no admite comentarios"),
    ],
)
def test_a_common_slip_is_named(create, typed, message):
    assert message in create(**typed).text
    assert not Tool.objects.exists()


def test_a_repeated_header_is_refused_instead_of_losing_one(create):
    rows = {
        "headers-0-name": "X-Clave",
        "headers-0-value": "uno",
        "headers-1-name": "X-Clave:",
        "headers-1-value": "dos",
    }
    assert "Este header está repetido." in create(**rows).text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\r\n  “type”: "object"}', "línea 2, columna 3"),
        ('{"type": "object",}', "Sobra una coma"),
        ('{"name": "f", "input_schema": {"type": "object"}}', "«input_schema»"),
    ],
)
def test_a_bad_schema_is_refused_with_its_cause_and_stays_in_the_form(create, text, message):
    response = create(mode="schema", jsonSchema=text)
    assert message in response.context["form"].errors["jsonSchema"][0]
    assert form_data(response)["jsonSchema"] == text


def test_changing_only_the_description_keeps_the_token(studio, workspace, worker, endpoint):
    tool = make_tool(workspace, endpoint.url(), headers={"Authorization": "Bearer token-guardado"})
    address = url(workspace, "tool-edit", tool.pk)
    assert "token-guardado" not in studio.get(address).text

    assert resubmit(studio, address, description="Otra descripción.").status_code == 302

    run(Tool.objects.get())
    assert endpoint.requests[0].headers["Authorization"] == "Bearer token-guardado"


def test_a_new_host_needs_the_token_typed_again(studio, workspace):
    tool = make_tool(workspace, URL, headers={"Authorization": "Bearer token-guardado"})
    response = resubmit(studio, url(workspace, "tool-edit", tool.pk), endpointUrl="https://otro.example.com/")
    [row] = response.context["form"].headers
    assert "vuelve a escribir" in row.errors["value"][0]
    assert Tool.objects.get().settings["endpointUrl"] == URL


def test_a_save_warns_drops_and_shows_how_to_reapply(studio, workspace):
    tool = make_tool(workspace, URL, timeoutMs=5000, metadataInBody=False)
    address = url(workspace, "tool-edit", tool.pk)
    assert "Al guardar se descartará timeoutMs: 5000 y metadataInBody: false" in studio.get(address).text

    after = studio.get(resubmit(studio, address).url)

    assert not {"timeoutMs", "metadataInBody"} & set(Tool.objects.get().settings)
    assert "se descartó timeoutMs: 5000 y metadataInBody: false" in after.text
    assert json.loads(after.context["dropped"]["call"]) == {
        "name": "update_tool",
        "arguments": {"toolId": str(tool.pk), "settings": {"timeoutMs": 5000, "metadataInBody": False}},
    }


def test_the_switch_and_the_link_button_keep_both_settings(studio, workspace, agent):
    tool = make_tool(workspace, URL, timeoutMs=5000, metadataInBody=False)

    studio.post(url(workspace, "tool-switch", tool.pk), {"enabled": "false"})
    studio.post(url(workspace, "agent-tool-link", agent.pk), {"tool": tool.pk})

    saved = agent.links.get().tool
    assert (saved.enabled, saved.settings) == (False, tool.settings)


def test_every_opt_in_setting_survives_a_save(studio, workspace, actor):
    values = {"name": "ERP", "kind": "bearer", "hosts": ["api.example.com"], "secret": "abc12345"}
    tool = make_tool(
        workspace,
        URL + "/{numero}",
        method="PATCH",
        parameters=[
            {"name": "numero", "type": "number", "enum": [1.125, 2], "description": "Dos\nlíneas", "required": True},
            {"name": "colores", "type": "array", "itemType": "string", "enum": ["rojo, oscuro", "azul"]},
            {"name": "dias", "type": "array", "itemType": "date"},
        ],
        boundParameters=[
            {"name": "sede", "value": 7},
            {"name": "web", "value": True},
            {"name": "id", "value": "007", "required": False},
        ],
        queryParameters=["sede", "web"],
        bodyFormat="form",
        credentialId=str(credential_create(workspace=workspace, values=values, actor=actor).pk),
        responseFilter="{e: estado}",
        followRedirects=True,
        sign=True,
        maxCallsPerContactPerHour=3,
    )
    assert resubmit(studio, url(workspace, "tool-edit", tool.pk)).status_code == 302
    assert Tool.objects.get().settings == tool.settings


def test_a_form_opened_before_another_change_shows_it_before_overwriting(studio, workspace, actor):
    tool = make_tool(workspace, URL)
    address = url(workspace, "tool-edit", tool.pk)
    opened = form_data(studio.get(address))
    tool_update(tool=tool, changes={"name": "Cambio ajeno"}, actor=actor)

    refused = studio.post(address, opened | {"description": "Mi propia descripción."})

    assert "Alguien guardó otro cambio" in refused.text
    assert "<del>Consultar pedido</del><ins>Cambio ajeno</ins>" in refused.text
    assert Tool.objects.get().name == "Cambio ajeno"
    assert studio.post(address, form_data(refused)).status_code == 302
    assert Tool.objects.get().description == "Mi propia descripción."


def test_probar_runs_an_unsaved_draft_and_masks_its_secrets(studio, workspace, worker, endpoint):
    contact = make_contact(workspace, email="ana@example.com")
    endpoint.respond({"eco": "token-del-borrador"})
    typed = TYPED | {
        "endpointUrl": endpoint.url("/pedidos"),
        "headers-0-name": "X-Api-Key",
        "headers-0-value": "token-del-borrador",
        "parameters-0-name": "correo",
        "arguments": '{"correo": "{{contact.email}}"}',
        "contact": contact.pk,
        "action": "try",
    }
    response = studio.post(url(workspace, "tool-create"), typed, headers=HTMX)

    [request] = endpoint.requests
    assert (request.json["correo"], request.headers["X-Api-Key"]) == ("ana@example.com", "token-del-borrador")
    assert "curl --request POST" in response.text
    assert "token-del-borrador" not in response.text
    assert not Tool.objects.exists()


def test_the_filter_is_previewed_on_the_last_test_without_sending_again(studio, workspace, worker, endpoint):
    tool = make_tool(workspace, endpoint.url())
    endpoint.respond({"estado": "enviado", "costo": 10})
    studio.post(url(workspace, "tool-test", tool.pk), {"arguments": "{}"})

    def preview(expression):
        return studio.post(
            url(workspace, "tool-filter-preview"), {"tool": tool.pk, "responseFilter": expression}
        ).context

    assert preview("{e: estado}")["filtered"] == '{"e":"enviado"}'
    assert "JMESPath" in preview("{e:")["error"]
    assert "el modelo recibiría un error" in preview("sum(estado)")["error"]
    assert len(endpoint.requests) == 1


def test_probar_names_the_place_of_a_slip_in_the_arguments(studio, workspace):
    tool = make_tool(workspace, URL)
    assert "línea 1, columna 2" in studio.post(url(workspace, "tool-test", tool.pk), {"arguments": "{“a”: 1}"}).text
    assert not ToolCall.objects.exists()


@pytest.mark.parametrize(("method", "sent_unconfirmed"), [("POST", 0), ("GET", 1)])
def test_repeating_a_logged_write_asks_first(studio, workspace, worker, endpoint, method, sent_unconfirmed):
    tool, contact = make_tool(workspace, endpoint.url(), method=method), make_contact(workspace)
    address = f"{url(workspace, 'tool-test', tool.pk)}?llamada={run(tool, {'numero': '7'}, contact).pk}"
    prefilled = form_data(studio.get(address))
    assert (prefilled["arguments"], prefilled["contact"]) == ('{"numero": "7"}', str(contact.pk))

    studio.post(address, prefilled)
    assert len(endpoint.requests) == 1 + sent_unconfirmed
    studio.post(address, prefilled | {"confirmed": "1"})
    assert len(endpoint.requests) == 2 + sent_unconfirmed


def test_the_signing_secret_is_shown_once(studio, workspace):
    tool = make_tool(workspace, URL, sign=True)
    response = studio.post(url(workspace, "tool-signing-secret", tool.pk))
    secret = Tool.objects.get().signing_secret.reveal()
    assert secret in response.text
    assert secret not in studio.get(url(workspace, "tool-edit", tool.pk)).text
