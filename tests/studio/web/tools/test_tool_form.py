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
        "parameters-4-enum": "S\r\n M\r\n\r\nL\r\n",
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


def test_the_forms_own_refusals_do_not_hide_the_others(create):
    typed = {
        "description": "corta",
        "endpointUrl": "http://api.example.com",
        "maxCallsPerContactPerHour": "tres",
        "bodyTemplate": "{",
        "queryTemplate": "{}",
        "expectedStatuses": "no encontrado",
        "errorWhen": "errors[",
        "headers-0-name": "X-Clave",
        "headers-0-value": "uno",
        "headers-1-name": "x-clave",
        "headers-1-value": "dos",
        "parameters-0-name": "numero",
    }
    response = create(**typed)

    form = response.context["form"]
    assert set(form.errors) == {"description", "endpointUrl", "maxCallsPerContactPerHour", "bodyTemplate"}
    assert set(form.response.errors) == {"expectedStatuses", "errorWhen"}
    assert form.headers.row_forms[1].errors == {"name": ["Este header está repetido."]}
    assert len(form.refusals) == 7
    assert form_data(response).items() >= typed.items()


@pytest.mark.parametrize(
    "typed", [{"required": "on"}, {"enum": "S"}, {"type": "number"}, {"pattern": "a+"}, {"description": "El talle"}]
)
def test_a_row_with_values_and_no_name_is_refused_on_the_row(create, typed):
    row = {f"parameters-0-{name}": value for name, value in ({"name": " "} | typed).items()}
    [shown] = create(**row).context["form"].parameters
    assert [(name, len(errors)) for name, errors in shown.errors.items()] == [("name", 1)]
    assert not Tool.objects.exists()


@pytest.mark.parametrize(
    "typed",
    [
        {"mode": "schema", "jsonSchema": '{"type": "object"}', "parameters-0-enum": "S, M", "parameters-0-type": "?"},
        {"mode": "structured", "jsonSchema": "{a medio escribir"},
    ],
)
def test_only_the_chosen_mode_is_checked(create, typed):
    assert create(**typed).status_code == 302


@pytest.mark.parametrize(
    "typed",
    [
        {"parameters-0-name": "numero"},
        {"mode": "schema", "jsonSchema": '{"type": "object", "properties": {"numero": {"type": "string"}}}'},
    ],
)
def test_a_url_whose_query_names_a_parameter_is_refused_only_by_the_form(create, workspace, typed):
    response = create(method="GET", endpointUrl=URL + "?numero=1042", **typed)

    assert (
        "«numero» es un parámetro y también está escrito en la URL" in response.context["form"].errors["endpointUrl"][0]
    )
    assert not Tool.objects.exists()
    assert make_tool(workspace, URL + "?numero=1042", method="GET").settings["endpointUrl"].endswith("=1042")


def test_limits_are_saved_for_the_types_that_use_them(create):
    limits = {"pattern": "[0-9]+", "minimum": "0", "maximum": "2,5"}
    rows = {f"parameters-{row}-{name}": value for row in (0, 1) for name, value in limits.items()}
    create(**rows, **{"parameters-0-name": "codigo", "parameters-1-name": "kilos", "parameters-1-type": "number"})

    saved = Tool.objects.get().settings["parameters"]
    assert [{name: row[name] for name in limits if name in row} for row in saved] == [
        {"pattern": "[0-9]+"},
        {"minimum": 0, "maximum": 2.5},
    ]


@pytest.mark.parametrize(
    ("kind", "typed", "saved"),
    [
        ("string", "Córdoba, centro\r\nSalta", ["Córdoba, centro", "Salta"]),
        ("string", """32"\nO'Higgins\n[a]""", ['32"', "O'Higgins", "[a]"]),
        ("number", "1,5", [1.5]),
        ("number", "0.5\n1,1250\n2", [0.5, 1.125, 2]),
    ],
)
def test_allowed_values_are_one_a_line_and_survive_an_edit(studio, workspace, create, kind, typed, saved):
    create(**{"parameters-0-name": "talle", "parameters-0-type": kind, "parameters-0-enum": typed})
    address = url(workspace, "tool-edit", Tool.objects.get().pk)
    shown = form_data(studio.get(address))
    studio.post(address, shown | {"parameters-0-enum": shown["parameters-0-enum"] + "\r\n9"})
    assert Tool.objects.get().settings["parameters"][0]["enum"] == [*saved, 9 if kind == "number" else "9"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"parameters-0-name": "kilos", "parameters-0-type": "number", "parameters-0-enum": "1,2,3"}, "un número"),
        ({"parameters-0-name": "talle", "parameters-0-enum": "S, M"}, "un valor por línea"),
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


def test_the_notice_has_a_button_that_reapplies_and_is_harmless_twice(studio, workspace, actor):
    tool = make_tool(workspace, URL, timeoutMs=5000, metadataInBody=False)
    button = url(workspace, "tool-reapply", tool.pk)
    after = studio.get(resubmit(studio, url(workspace, "tool-edit", tool.pk)).url)
    assert re.search(rf'(?s)action="{button}".*?Volver a aplicarlo</button>', after.text)

    studio.post(button)
    assert Tool.objects.get().settings == tool.settings

    tool_update(tool=tool, changes={"settings": {"timeoutMs": 9000}}, actor=actor)
    assert "Volver a aplicarlo" not in studio.post(button, follow=True).text
    assert Tool.objects.get().settings["timeoutMs"] == 9000


def test_probar_in_the_form_sends_what_the_save_will_store(studio, workspace, worker, endpoint):
    tool = make_tool(workspace, endpoint.url(), metadataInBody=False)
    address = url(workspace, "tool-edit", tool.pk)

    resubmit(studio, address, action="try", arguments='{"numero": "7"}')
    assert Tool.objects.get().settings == tool.settings
    resubmit(studio, address)
    run(Tool.objects.get(), {"numero": "7"})

    tried, called = endpoint.requests
    assert "_metadata" in called.json
    assert tried.body == called.body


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


def test_probar_does_not_send_an_examples_blanks(studio, workspace, endpoint, worker):
    tool = make_tool(workspace, endpoint.url("/pedidos"), parameters=[{"name": "id", "type": "number"}])
    address = url(workspace, "tool-test", tool.pk)
    assert "por un valor real" in resubmit(studio, address).text
    assert endpoint.requests == []
