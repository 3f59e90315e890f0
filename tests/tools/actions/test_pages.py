import re

import pytest
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.builders import make_contact
from tests.tools.actions.helpers import set_properties
from tools.actions.models import Delivery, PropertyAction
from workspaces.contacts.services import property_definition_delete
from workspaces.encryption import MASK

TOKEN = {"Authorization": "Bearer token-secreto"}


def url(name, workspace, *rows):
    return reverse(name, args=[workspace.pk, *(row.pk for row in rows)])


def test_from_an_empty_list_to_a_resent_delivery(site, page, owner, workspace, properties, endpoint):
    site.sign_in(page, owner)
    page.goto(site.url + url("action-list", workspace))
    page.get_by_role("link", name="Crear la primera acción").click()
    page.get_by_label("Nombre", exact=True).fill("Avisar al CRM")
    page.get_by_label("Cuando cambie").select_option(label="Vip")
    page.get_by_label("Solo a este valor").fill("No")
    page.get_by_label("URL de destino").fill(endpoint.url("/avisos"))
    for name in ("X-Sobra", "Authorization"):
        page.get_by_role("button", name="Agregar header").click()
        page.get_by_label("Nombre del header").last.fill(name)
        page.get_by_label("Valor del header").last.fill("Bearer token-secreto")
    page.locator("[data-remove-row]").first.click()
    page.get_by_role("button", name="Crear acción").click()
    page.get_by_role("button", name="Generar el secreto").click()
    secret = page.locator(".code pre").inner_text()

    endpoint.respond("<b>no existe</b>", status=410)
    set_properties(make_contact(workspace), vip=False)
    page.get_by_role("link", name="Ya lo copié").click()
    page.get_by_role("link", name="Ver intentos").click()
    expect(page.locator("#attempts")).to_contain_text("<b>no existe</b>")
    endpoint.respond()
    page.get_by_role("button", name="Reenviar").click()
    expect(page.locator("#attempts")).to_contain_text("Entregado")

    _, resent = endpoint.requests
    assert Webhook(secret).verify(resent.body, dict(resent.headers))["data"]["newValue"] is False
    assert (resent.headers["Authorization"], resent.headers.get("X-Sobra")) == ("Bearer token-secreto", None)


def test_a_refused_form_keeps_what_was_typed_and_marks_the_row(studio, workspace, properties):
    typed = {"name": "CRM", "codename": "saldo", "when_value": "1.500", "url": "http://crm.example.com"}
    response = studio.post(
        url("action-create", workspace), typed | {"headers-3-name": "webhook-id", "headers-3-value": "abc123"}
    )

    form = response.context["form"]
    assert set(form.errors) == {"when_value", "url"}
    assert [list(row.errors) for row in form.headers] == [["name"]]
    assert 'value="abc123"' in response.text
    assert "no-store" in response["Cache-Control"]


@pytest.mark.parametrize(
    ("codename", "value"), [("saldo", 1.125), ("saldo", 0), ("vip", False), ("turno", "2026-01-02")]
)
def test_saving_the_form_untouched_changes_nothing(studio, workspace, make_action, codename, value):
    action = make_action(codename=codename, when_value=value, headers=TOKEN, enabled=False)
    shown = studio.get(url("action-edit", workspace, action))
    fields = shown.context["form"].initial | {"headers-0-name": "Authorization", "headers-0-value": MASK}

    assert "token-secreto" not in shown.text
    assert studio.post(url("action-edit", workspace, action), fields).status_code == 302
    action.refresh_from_db()
    assert (action.when_value, action.header_values.reveal(), action.enabled) == (value, TOKEN, False)


def test_reloading_the_secrets_page_neither_shows_nor_replaces_it(studio, workspace, make_action):
    action = make_action()
    first = studio.post(url("action-secret", workspace, action), {"stamp": ""})
    again = studio.post(url("action-secret", workspace, action), {"stamp": ""}, follow=True)
    action.refresh_from_db()

    assert action.signing_secret.reveal() in first.text
    assert "no-store" in first["Cache-Control"]
    assert "whsec_" not in again.text
    assert action.previous_signing_secret is None

    stamp = re.search(r'name="stamp" value="(.+?)"', studio.get(url("action-secret", workspace, action)).text)[1]
    assert "secreto anterior" in studio.post(url("action-secret", workspace, action), {"stamp": stamp}).text


def test_the_switch_and_deletion(studio, workspace, make_action):
    action = make_action()
    make_contact(workspace, properties={"etapa": "cliente"})
    assert "1 envío pendiente ya no saldrá" in studio.get(url("action-delete", workspace, action)).text

    studio.post(url("action-switch", workspace, action), {"enabled": "false"})
    assert (PropertyAction.objects.get().enabled, Delivery.objects.get().status) == (False, "cancelled")
    studio.post(url("action-delete", workspace, action))
    assert not PropertyAction.objects.exists()


def test_an_action_without_its_property_says_so(studio, workspace, make_action, properties, actor):
    action = make_action(when_value="cliente")
    property_definition_delete(definition=properties["etapa"], actor=actor)

    assert "La propiedad ya no existe" in studio.get(url("action-list", workspace)).text
    refused = studio.post(url("action-switch", workspace, action), {"enabled": "true"}, follow=True)
    assert "primero corrige su propiedad" in refused.text


def test_a_viewer_only_reads_and_another_workspace_sees_nothing(
    workspace, other_workspace, viewer, outsider, make_action
):
    action = make_action()
    make_contact(workspace, properties={"etapa": "cliente"})
    delivery = Delivery.objects.get()
    reads = {"action-detail": action, "delivery-detail": delivery}
    writes = {f"action-{verb}": action for verb in ("edit", "switch", "secret", "delete")} | {
        "delivery-resend": delivery
    }
    client = Client()

    client.force_login(viewer)
    assert {client.get(url(name, workspace, row)).status_code for name, row in reads.items()} == {200}
    assert {client.post(url(name, workspace, row)).status_code for name, row in writes.items()} == {403}
    client.force_login(outsider)
    assert {client.post(url(name, other_workspace, row)).status_code for name, row in (reads | writes).items()} == {404}


def test_a_repeated_header_does_not_hide_the_other_mistakes(studio, workspace):
    headers = {f"headers-{row}-{part}": "X-Clave" for row in (0, 1) for part in ("name", "value")}
    typed = {"name": "", "codename": "email", "url": "http://crm.example.com", **headers}

    form = studio.post(url("action-create", workspace), typed).context["form"]

    assert set(form.errors) == {"name", "url"}
    assert [row.errors for row in form.headers] == [{}, {"name": ["Este header está repetido."]}]
    assert not PropertyAction.objects.exists()
