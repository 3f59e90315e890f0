"""The common APIs that the gallery lacks: each is imported from cURL, saved in Studio, and called on its stand-in."""

import json
import shlex

import pytest
from django.utils import timezone

from tests.support import common_apis as apis
from tests.support.builders import make_contact, run
from tests.support.endpoint import Endpoint
from tests.support.pages import form_data, resubmit, url
from tools.models import Credential, Outcome, Tool, ToolCall

BEARER = f"-H 'Authorization: Bearer {apis.SECRET}'"
PHONE = "+5491155550100"


def with_json(body):
    return f"-H 'Content-Type: application/json' -d {shlex.quote(json.dumps(body))}"


def answer(call):
    assert call.outcome == Outcome.SUCCESS, call.response_text or call.result
    return json.loads(call.result)


@pytest.fixture
def imported(studio, workspace, endpoint, worker):
    """`without` names the parameters whose rows the admin removes, and `typed` is what else they change."""

    def saved(api, path, options="", *, secret=None, without=(), **typed):
        endpoint.handler = api
        importer = url(workspace, "tool-import-curl")
        shown = form_data(studio.post(importer, {"text": f"curl '{endpoint.url(path)}' {options}"}))
        if "credential-choice" in shown:
            shown = form_data(studio.post(importer, shown | ({"credential-secret": secret} if secret else {})))
        rows = tuple(key.removesuffix("name") for key in shown if key.endswith("-name") and shown[key] in without)
        kept = {key: value for key, value in shown.items() if not key.startswith(rows)}
        response = studio.post(url(workspace, "tool-create"), kept | typed)
        assert response.status_code == 302, response.context["form"].refusals
        tool = Tool.objects.latest("created_at")
        assert resubmit(studio, url(workspace, "tool-edit", tool.pk)).status_code == 302
        return Tool.objects.get(pk=tool.pk)

    return saved


@pytest.fixture
def credential(studio, workspace, endpoint):
    def created(kind, **typed):
        typed |= {"name": "Cuenta", "kind": kind, "hosts": endpoint.host_port}
        assert resubmit(studio, url(workspace, "credential-create"), **typed).status_code == 302
        return Credential.objects.get().pk

    return created


def test_stripe_gets_a_form_with_bracketed_keys_and_the_admins_price(imported):
    fields = "-d 'line_items[0][price]=price_demo' -d 'line_items[0][quantity]=2'"
    fixed = '{"line_items[0][price]": "price_demo", "line_items[0][quantity]": "{{arg.line_items_0_quantity}}"}'
    stripe = apis.Stripe()
    tool = imported(
        stripe, "/v1/payment_links", f"{BEARER} {fields}", bodyTemplate=fixed, without=["line_items_0_price"]
    )

    assert "url" in answer(run(tool, {"line_items_0_quantity": 3, "line_items_0_price": "price_gratis"}))
    assert stripe.stored == [("price_demo", 3)]


def test_mercado_pagos_older_checkout_gets_a_numeric_price(imported):
    body = {"items": [{"title": "Mate", "quantity": 2, "unit_price": 450.5}]}
    tool = imported(api := apis.MercadoPago(), "/checkout/preferences", f"{BEARER} {with_json(body)}")

    assert "init_point" in answer(run(tool, body))
    assert api.stored == [body]


def test_woocommerce_gets_both_keys_in_the_query(imported, endpoint):
    path, key = "/wp-json/wc/v3/products", f"?consumer_key=ck_{apis.CLIENT}"
    example = f"{path}?search=yerba&consumer_secret=cs_{apis.SECRET}"
    tool = imported(apis.WooCommerce(), example, endpointUrl=endpoint.url(path + key))

    assert answer(run(tool, {"search": "mate cocido"})) == [{"name": "Mate Cocido", "price": "450.00"}]
    assert apis.SECRET not in str(list(ToolCall.objects.values()))


def test_mercado_libre_is_renewed_with_each_new_refresh_token(imported, credential, endpoint):
    client = {"token_url": endpoint.url("/oauth/token"), "client_id": apis.CLIENT, "secret": apis.SECRET}
    account = credential("oauth2_refresh", refresh_token="TG-renovar-0", **client)
    tool = imported(api := apis.MercadoLibre(), "/orders/{id}", credentialId=account)

    for _six_hours in range(2):
        assert answer(run(tool, {"id": "2000001"})) == {"id": 2000001, "status": "paid"}
        Credential.objects.update(access_token_expires_at=timezone.now())
    assert api.renewals == 2


def test_an_airtable_search_cannot_be_widened(imported):
    search = f"-G {BEARER} --data-urlencode \"filterByFormula={{Código}}='A-17'\""
    formula = json.dumps({"filterByFormula": "{Código}='{{arg.codigo|escape}}'"})
    renamed = {"queryTemplate": formula, "parameters-0-name": "codigo"}
    tool = imported(apis.Airtable(), "/v0/appDemo1/tblDemo1", search, **renamed)

    assert len(answer(run(tool, {"codigo": "A-17"}))["records"]) == 1
    assert answer(run(tool, {"codigo": "a\\', '1'='1"})) == {"records": []}


def test_apps_script_runs_once_and_its_output_is_read_from_another_host(imported, settings):
    with Endpoint() as output:
        settings.EGRESS_ALLOW = [*settings.EGRESS_ALLOW, output.host_port]
        output.handler = script = apis.AppsScript(output.url)
        tool = imported(script, "/macros/s/AKfycbDemo/exec", f"-L {BEARER} {with_json({'nombre': 'Ana'})}")

        assert answer(run(tool, {"nombre": "Luis"})) == {"fila": 1}
    assert script.stored == [{"nombre": "Luis"}]


def test_google_calendar_gets_an_event_and_its_errors_inside_a_200_are_failures(imported, credential, endpoint):
    google = apis.Google(endpoint.url("/token"))
    account = credential("google_service_account", key_file=google.key_file())
    start, end = ({"dateTime": f"2027-01-12T{hour}:00:00", "timeZone": "America/Lima"} for hour in (10, 11))
    event = {"summary": "Cita", "start": start, "end": end}
    day = {"timeMin": "2027-01-12T00:00:00Z", "timeMax": "2027-01-13T00:00:00Z", "items": [{"id": "primary"}]}
    reading = {"readOnly": "on", "errorWhen": "calendars.*.errors"}
    book = imported(google, "/calendar/v3/calendars/primary/events", with_json(event), credentialId=account)
    look = imported(google, "/calendar/v3/freeBusy", with_json(day), credentialId=account, **reading)

    moments = {f"{name}_{key}": value for name in ("start", "end") for key, value in event[name].items()}
    assert answer(run(book, {"summary": "Cita", **moments}))["status"] == "confirmed"
    assert google.stored == [event]
    assert answer(run(look, day)) == {"calendars": {"primary": {"busy": []}}}
    assert run(look, day | {"items": [{"id": "otro"}]}).outcome == Outcome.API_ERROR


def test_hubspot_is_searched_only_for_the_contacts_own_address(imported, workspace):
    by_email = {"propertyName": "email", "operator": "EQ", "value": "{{contact.email}}"}
    body = {"filterGroups": [{"filters": [by_email]}], "properties": ["firstname"]}
    fixed = {"bodyTemplate": json.dumps(body), "without": ["properties"]}
    path = "/crm/objects/2026-03/contacts/search"
    tool = imported(apis.HubSpot(), path, f"{BEARER} {with_json(body)}", readOnly="on", **fixed)

    ana, luis = (make_contact(workspace, email=person["email"]) for person in (apis.ANA, apis.LUIS))
    assert answer(run(tool, contact=ana))["total"] == 1
    assert answer(run(tool, {"value": ana.email}, luis))["total"] == 0
    assert run(tool, contact=make_contact(workspace)).outcome == Outcome.MISSING_CONTACT_DATA


def test_bitrix24_gets_a_nested_lead_and_its_key_stays_secret(imported, workspace):
    body = {"fields": {"NAME": "Ana", "PHONE": [{"VALUE": "{{contact.whatsappNumber}}"}]}}
    tool = imported(api := apis.Bitrix24(), f"/rest/1/{apis.WEBHOOK_KEY}/crm.lead.add.json", with_json(body))

    assert answer(run(tool, {"NAME": "Luis"}, make_contact(workspace, whatsapp_number=PHONE))) == {"result": 1}
    assert api.stored == [{"NAME": "Luis", "PHONE": [{"VALUE": PHONE}]}]
    assert apis.WEBHOOK_KEY not in str([tool.settings, *ToolCall.objects.values()])


def test_slacks_refusal_inside_a_200_is_a_failure(imported):
    body = {"channel": "C01DEMO", "text": "{{arg.text}}"}
    typed = {"bodyTemplate": json.dumps(body), "parameters-1-pattern": "[^<>]+", "pick-errorWhen-0": '["error"]'}
    example = f"{BEARER} {with_json(body | {'text': 'Hola'})}"
    tool = imported(slack := apis.Slack(), "/api/chat.postMessage", example, without=["channel"], **typed)

    assert answer(run(tool, {"text": "Nuevo pedido"}))["ok"] is True
    assert run(tool, {"text": "<!channel>"}).outcome == Outcome.INVALID_ARGUMENTS
    slack.channels = ()
    refused = run(tool, {"text": "Otro pedido"})
    assert (refused.outcome, "not_in_channel" in refused.result) == (Outcome.API_ERROR, True)
    assert slack.stored == [{"channel": "C01DEMO", "text": "Nuevo pedido"}]


def test_odoo_gets_its_key_in_a_positional_list(imported):
    def rpc(key, name):
        args = ["db", 2, key, "sale.order", "search_read", [[["name", "=", name]]]]
        return {
            "jsonrpc": "2.0",
            "method": "call",
            "params": {"service": "object", "method": "execute_kw", "args": args},
        }

    tool = imported(odoo := apis.Odoo(), "/jsonrpc", with_json(rpc("<key>", "S1")), secret=apis.SECRET)

    assert answer(run(tool, {"name": "S00042"}))["result"] == [{"name": "S00042", "state": "sale"}]
    odoo.key = "otra"
    assert run(tool, {"name": "S00042"}).outcome == Outcome.API_ERROR
    assert apis.SECRET not in str(list(ToolCall.objects.values()))


def test_odoos_newer_api_gets_named_arguments(imported):
    example = f"{BEARER} {with_json({'domain': [['name', '=', 'S1']]})}"
    tool = imported(apis.Odoo(), "/json/2/sale.order/search_read", example)

    assert answer(run(tool, {"domain_name": "S00042"})) == [{"name": "S00042", "state": "sale"}]
