"""The tool form's Solicitud and Respuesta sections."""

import json
from html import unescape

import pytest

from tests.support.builders import make_contact, make_tool, run
from tests.support.pages import form_data, resubmit, url
from tools.models import Outcome, Tool, ToolCall

URL = "https://api.example.com/pedidos"
PHONE = "+5491155550100"
ANSWER = {"ok": True, "error": None, "pedidos": [{"Teléfono": PHONE, "estado": "enviado", "costo": 3}]}


def edit(tool):
    return url(tool.workspace, "tool-edit", tool.pk)


def ticks(response, **labels):
    """What ticking these rows of each column adds to the form."""
    rows = {row["label"]: row for row in response.context["response"].rows()}
    return {
        cell["name"]: rows[label]["value"]
        for column, ticked in labels.items()
        for label in ticked
        for cell in rows[label]["cells"]
        if cell["column"].name == column
    }


@pytest.mark.parametrize(
    "settings",
    [
        {
            "parameters": [
                {"name": "numero", "type": "string", "pattern": r"\d{1,5}"},
                {"name": "kilos", "type": "array", "itemType": "number", "minimum": 0, "maximum": 1.125},
            ],
            "bodyTemplate": {"Teléfono": "{{contact.whatsappNumber}}", "k": "{{arg.kilos}}", "nota": None, "1": "a\nb"},
            "queryTemplate": {"q": "n:'{{arg.numero|escape}}'"},
            "bodyFormat": "form",
            "listStyle": "brackets",
            "idempotencyHeader": "X-Idempotency-Key",
            "readOnly": True,
            "expectedStatuses": [404, 409],
        },
        {"parameters": [], "bodyTemplate": {}, "queryTemplate": {}},
        {"parameters": [], "bodyTemplate": []},
        {"parameters": [], "bodyTemplate": False},
        {"parameters": [], "bodyFormat": "none"},
        {"bodyTemplate": "{{arg.numero}}"},
        {"confirm": {"question": "¿Confirmas el pedido {{arg.numero}}?"}},
        {
            "method": "GET",
            "responseFilter": "pedidos[?total > `0`].{e: estado}",
            "errorWhen": "errors[0].message",
            "ownerCheck": {"path": "pedidos[0].id", "equals": "{{ contact.id }}"},
        },
        {
            "method": "GET",
            "responseFilter": '{z: z, pedidos: pedidos[*].{"Año": "Año"}}',
            "errorWhen": 'error || z != `"ok"` || ok == `false`',
            "ownerCheck": {"path": "pedidos[].correo", "equals": "{{contact.email}}"},
        },
    ],
)
def test_templates_and_rules_survive_a_save(studio, workspace, settings):
    tool = make_tool(workspace, URL, **settings)
    assert resubmit(studio, edit(tool)).status_code == 302
    assert json.dumps(Tool.objects.get().settings) == json.dumps(tool.settings)


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"bodyTemplate": '{\r\n"n": “a”}'}, "bodyTemplate", "línea 2, columna 6"),
        ({"bodyTemplate": '{"n": "{{arg.numero}} {{cliente}}"}'}, "bodyTemplate", "No existe el marcador {{cliente}}"),
        ({"bodyTemplate": '{"n": 1}'}, "bodyTemplate", "«numero» no se enviaría"),
        ({"queryTemplate": "[1]"}, "queryTemplate", "Debe ser un objeto"),
        ({"idempotencyHeader": "con espacios"}, "idempotencyHeader", "header"),
        ({"responseFilter": "p[?tel == '{{contact.email}}']"}, "responseFilter", "no se completan los marcadores"),
        ({"pick-ownerPath": '["tel"]'}, "ownerEquals", "herramientas que leen"),
        ({"method": "GET", "ownerPath": "a["}, "ownerPath", "JMESPath"),
        ({"expectedStatuses": "200"}, "expectedStatuses", "entre 300 y 599"),
    ],
)
def test_a_refusal_stands_beside_its_field_with_what_was_typed(studio, workspace, typed, field, message):
    tool = make_tool(workspace, URL)
    response = resubmit(studio, edit(tool), **typed)

    form = response.context["form"]
    errors = {**form.errors, **form.response.errors}
    assert list(errors) == [field]
    assert message in errors[field][0]
    assert form_data(response).items() >= typed.items()
    assert Tool.objects.get().settings == tool.settings


def test_the_preview_is_the_request_that_probar_sends_without_its_secrets(studio, workspace, worker, endpoint):
    template = {"fields": {"Teléfono": "{{contact.whatsappNumber}}", "n": "{{arg.numero}}"}}
    settings = {"bodyTemplate": template, "queryTemplate": {"v": 2}, "headers": {"X-Clave": "token-guardado"}}
    tool = make_tool(workspace, endpoint.url("/filas"), **settings)
    typed = {"arguments": '{"numero": "7"}', "contact": make_contact(workspace, whatsapp_number=PHONE).pk}

    preview = resubmit(studio, edit(tool), action="preview", **typed).context["text"]
    assert not ToolCall.objects.exists()
    resubmit(studio, edit(tool), action="try", **typed)

    [request] = endpoint.requests
    assert preview.startswith(f"POST {endpoint.url(request.target)}\nX-Clave: ********\n")
    assert preview.endswith(f"\n\n{request.body.decode()}")


def test_the_preview_needs_no_name_nor_a_fitting_example_and_says_what_it_does_need(studio, workspace):
    typed = {"action": "preview", "method": "GET", "parameters-0-name": "n", "parameters-0-pattern": "[0-9]+"}
    address = url(workspace, "tool-create")

    assert resubmit(studio, address, **typed).context["problems"] == ["Escribe la URL."]
    shown = resubmit(studio, address, endpointUrl=URL, **typed)
    assert f"GET {URL}?n=" in shown.text
    assert "aún no se enviaría" in shown.text
    assert not Tool.objects.exists()


@pytest.fixture
def tried(studio, workspace, worker, endpoint):
    """A tool, its form as a browser holds it after Probar, and Probar's answer."""
    endpoint.respond(ANSWER)
    tool = make_tool(workspace, endpoint.url(), method="GET")
    opened = form_data(studio.get(edit(tool)))
    response = studio.post(edit(tool), opened | {"action": "try", "arguments": '{"numero": "7"}'})
    return tool, opened | form_data(response), response


def test_ticks_decide_what_the_model_gets(studio, workspace, endpoint, tried):
    tool, shown, response = tried
    ticked = ticks(
        response, responseFilter=["pedidos › estado"], errorWhen=["ok", "error"], ownerPath=["pedidos › Teléfono"]
    )
    assert studio.post(edit(tool), shown | ticked).status_code == 302

    tool, ana = Tool.objects.get(), make_contact(workspace, whatsapp_number=PHONE)
    assert run(tool, contact=ana).result == '{"pedidos":[{"estado":"enviado"}]}'
    assert run(tool, contact=make_contact(workspace, whatsapp_number="+5491155550199")).outcome == Outcome.NOT_OWNER
    endpoint.respond(ANSWER | {"ok": False})
    assert run(tool, contact=ana).outcome == Outcome.API_ERROR
    endpoint.respond(ANSWER | {"error": "Sin stock"})
    assert "Sin stock" in run(tool, contact=ana).result


def test_a_saved_tool_shows_its_ticks_even_when_the_test_is_gone_and_they_can_be_taken_off(studio, tried):
    tool, shown, response = tried
    studio.post(edit(tool), shown | ticks(response, responseFilter=["ok"], ownerPath=["pedidos › Teléfono"]))
    assert "pedidos › costo" in studio.get(edit(tool)).text
    ToolCall.objects.all().delete()

    reopened = form_data(studio.get(edit(tool)))

    picked = {name: json.loads(value) for name, value in reopened.items() if name.startswith("pick-")}
    assert picked == {"pick-responseFilter-0": ["ok"], "pick-ownerPath": ["pedidos", None, "Teléfono"]}
    studio.post(edit(tool), {name: value for name, value in reopened.items() if name not in picked})
    assert Tool.objects.get().settings == tool.settings


def test_ticks_outlast_a_refused_save_and_a_different_answer(studio, endpoint, tried):
    tool, shown, response = tried
    typed = shown | ticks(response, errorWhen=["ok"]) | {"option-pick-errorWhen-0": "==true"}

    refused = studio.post(edit(tool), typed | {"description": "corta"})
    assert "pedidos › costo" in refused.text
    endpoint.respond({"<script>": "<img>"})
    mended = {"description": tool.description, "arguments": "{}", "action": "try"}
    again = studio.post(edit(tool), form_data(refused) | mended)

    assert "no vino en esta respuesta" in again.text
    assert "<script>" in unescape(again.text)
    assert "<script>" not in again.text
    studio.post(edit(tool), {name: value for name, value in shown.items() if "pick-" not in name} | form_data(again))
    assert Tool.objects.get().settings["errorWhen"] == "ok == `true`"


def test_a_hand_written_expression_wins_over_ticks(studio, tried):
    tool, shown, response = tried
    studio.post(edit(tool), shown | ticks(response, responseFilter=["ok"]) | {"responseFilter": "pedidos[0].estado"})
    assert Tool.objects.get().settings["responseFilter"] == "pedidos[0].estado"


def test_the_rules_are_previewed_for_the_chosen_contact_without_sending_again(studio, workspace, endpoint, tried):
    _tool, shown, response = tried
    typed = shown | ticks(response, responseFilter=["ok"], ownerPath=["pedidos › Teléfono"])

    def preview(phone):
        contact = make_contact(workspace, whatsapp_number=phone)
        return studio.post(url(workspace, "tool-filter-preview"), typed | {"contact": contact.pk})

    assert preview(PHONE).context["filtered"] == '{"ok":true}'
    refused = preview("+5491155550199").text
    assert "el modelo no los vería" in refused
    assert "si eliges tu país" in refused
    assert len(endpoint.requests) == 1
