"""The particular cases of lost or repeated work. tests/studio/doors/test_forms.py has what holds for every form."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from agents.models import Agent
from studio.web.shared import unsaved
from tests.support.builders import make_agent, make_contact, make_tool
from tests.support.pages import form_data, url
from tests.support.people import PASSWORD
from tools.credentials.services import credential_create, credential_update
from tools.models import Tool
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_update, property_definition_create, property_definition_delete
from workspaces.models import ApiKey, Membership, Role, SentForm

URL = "https://api.example.com/pedidos"
NOT_SAVED = "el último cambio no se guardó"
BASIC = {"name": "Tienda", "kind": "basic", "username": "antigua", "secret": "vieja", "hosts": ["api.example.com"]}


def send_after_the_session(client, address, data, user, **options):
    """The page that follows signing in again."""
    Session.objects.all().delete()
    sign_in = client.post(address, data, follow=True, **options)
    account = {"login": user.email, "password": PASSWORD}
    return client.post(reverse("account_login"), form_data(sign_in) | account, follow=True)


def test_a_tools_rows_come_back_after_signing_in_but_not_a_new_header_value(studio, workspace, owner):
    address = url(workspace, "tool-edit", make_tool(workspace, URL, headers={"X-Old": "guardada"}).pk)
    rows = {"parameters-3-name": "color", "parameters-3-type": "string", "headers-1-name": "X-New"}
    data = form_data(studio.get(address)) | rows | {"headers-1-value": "recien-escrita"}

    page = send_after_the_session(studio, address, data, owner)

    shown = form_data(page)
    assert rows.items() <= shown.items()
    assert (shown["headers-0-value"], shown["headers-1-value"]) == ("********", "")
    assert "Por seguridad no conservamos este valor" in page.text
    assert NOT_SAVED not in studio.get(address).text
    assert studio.post(address, shown | {"headers-1-value": "otra-vez"}).status_code == 302
    assert Tool.objects.get().settings["parameters"][-1]["name"] == "color"


def test_whoever_else_signs_in_on_that_browser_gets_nothing_of_it(studio, workspace, viewer):
    Membership.objects.update(role=Role.ADMIN)
    address = url(workspace, "agent-create")

    page = send_after_the_session(studio, address, form_data(studio.get(address)) | {"prompt": "Borrador"}, viewer)

    assert page.status_code == 200
    assert "Borrador" not in page.text


def test_a_form_too_large_to_keep_still_says_that_it_was_not_saved(studio, workspace, owner, monkeypatch):
    monkeypatch.setattr(unsaved, "MAX_KEPT_CHARS", 10)
    address = url(workspace, "agent-create")

    page = send_after_the_session(studio, address, form_data(studio.get(address)) | {"prompt": "Borrador"}, owner)

    assert NOT_SAVED in page.text
    assert "Borrador" not in page.text


def test_a_form_whose_cookies_were_cleared_comes_back_but_a_forged_one_does_not(workspace, owner):
    client, address = Client(enforce_csrf_checks=True), url(workspace, "agent-create")
    client.force_login(owner)
    data = form_data(client.get(address)) | {"name": "Ventas"}
    client.cookies.clear()

    assert client.post(address, data | {"form_ticket": "inventado"}).status_code == 403
    assert form_data(send_after_the_session(client, address, data, owner))["name"] == "Ventas"
    assert not Agent.objects.exists()


@pytest.mark.parametrize("address", ["https://otro.example.com/", "//otro.example.com/", "/\\otro.example.com", ""])
def test_signing_in_continues_only_to_a_page_of_ours(studio, address):
    assert studio.get(reverse("form-resume"), {"a": address}).url == reverse("home")


def test_a_switch_returns_to_its_search_even_through_a_sign_in(studio, workspace, owner):
    switch = url(workspace, "tool-switch", make_tool(workspace, URL).pk)
    search = f"{url(workspace, 'tool-list')}?q=pedido&pagina=2"
    data, headers = form_data(studio.get(search)) | {"enabled": "false"}, {"Referer": f"http://testserver{search}"}

    page = send_after_the_session(studio, switch, data, owner, headers=headers)
    assert page.redirect_chain[-1][0] == search
    assert NOT_SAVED in page.text
    assert Tool.objects.get().enabled

    assert studio.post(switch, data, headers=headers).url == search
    assert studio.post(switch, headers={"Referer": "http://otro.example.com/a"}).url == url(workspace, "tool-list")


def test_reloading_an_invitation_leaves_its_link_working_even_after_the_session(studio, workspace, owner, mailoutbox):
    address = url(workspace, "member-list")
    data = form_data(studio.get(address)) | {"email": "nueva@example.com"}
    link = re.search(r"/invitacion/[\w-]+/", studio.post(address, data).text)[0]

    again = studio.post(address, data, follow=True)
    later = send_after_the_session(studio, address, data, owner)

    assert "el enlace que viste no cambió" in again.text
    assert link not in again.text
    assert NOT_SAVED not in later.text
    assert Client().get(link).status_code == 200
    assert len(mailoutbox) == 1


def test_a_refused_form_can_be_sent_again_and_so_can_new_values(studio, workspace):
    address = url(workspace, "api-key-list")
    data = form_data(studio.get(address))

    assert all(studio.post(address, data).context["form"].errors for _ in range(2))
    for name in ("Una", "Otra"):
        studio.post(address, data | {"name": name})

    assert ApiKey.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_copies_that_arrive_together_create_one_row(studio, workspace):
    address = url(workspace, "agent-create")
    data = form_data(studio.get(address)) | {"name": "Ventas"}

    def send(_number):
        client = Client()
        client.cookies.load({name: cookie.value for name, cookie in studio.cookies.items()})
        try:
            return client.post(address, data).url
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, range(4))) == {url(workspace, "agent-tools", Agent.objects.get().pk)}


def test_a_copy_of_a_form_whose_server_died_asks_to_check_first(studio, workspace):
    address = url(workspace, "agent-create")
    data = form_data(studio.get(address)) | {"name": "Ventas"}
    studio.post(address, data)
    SentForm.objects.update(next_address="", created_at=timezone.now() - timedelta(minutes=1))

    page = studio.post(address, data, follow=True)

    assert "no sabemos si se completó" in page.text
    assert form_data(page)["name"] == "Ventas"
    assert Agent.objects.count() == 1


def test_a_rename_never_pairs_the_old_user_with_the_new_password(studio, workspace, actor):
    credential = credential_create(workspace=workspace, values=BASIC, actor=actor)
    address = url(workspace, "credential-edit", credential.pk)
    renaming = form_data(studio.get(address)) | {"name": "Depósito"}
    credential_update(credential=credential, changes={"username": "reciente", "secret": "clave-nueva"}, actor=actor)

    refused = studio.post(address, renaming)
    assert "<del>antigua</del><ins>reciente</ins>" in refused.text
    assert "Contraseña o secreto" in refused.text
    assert "clave-nueva" not in refused.text

    assert studio.post(address, form_data(refused)).status_code == 302
    credential.refresh_from_db()
    assert (credential.name, credential.username, credential.secret.reveal()) == ("Depósito", "reciente", "clave-nueva")


def test_a_change_between_the_check_and_the_save_is_not_lost(studio, workspace, actor, monkeypatch):
    credential = credential_create(workspace=workspace, values=BASIC, actor=actor)
    address = url(workspace, "credential-edit", credential.pk)

    def change_meanwhile(form):
        credential_update(credential=credential, changes={"username": "reciente"}, actor=actor)

    monkeypatch.setattr("studio.web.tools.credential_form.CredentialForm.clean", change_meanwhile)

    assert "Alguien guardó otro cambio" in studio.post(address, form_data(studio.get(address))).text
    credential.refresh_from_db()
    assert credential.username == "reciente"


def test_a_contact_conflicts_only_on_a_field_that_both_changed(studio, workspace, actor):
    contact = make_contact(workspace, first_name="Ana", last_name="Paz")
    address = url(workspace, "contact-edit", contact.pk)
    data = form_data(studio.get(address)) | {"first_name": "Anita"}
    contact_update(contact=contact, changes={"first_name": "Ana María", "last_name": "Ruiz"}, actor=actor)

    refused = studio.post(address, data)
    assert [change.label for change in refused.context["form"].missed] == ["Nombre"]

    studio.post(address, form_data(refused))
    assert Contact.objects.values_list("first_name", "last_name").get() == ("Anita", "Ruiz")


def test_a_value_for_a_property_that_was_deleted_is_not_dropped_in_silence(studio, workspace, actor):
    dni = property_definition_create(workspace=workspace, values={"codename": "dni", "label": "DNI"}, actor=actor)
    address = url(workspace, "contact-create")
    data = form_data(studio.get(address)) | {"first_name": "Ana", "properties.dni": "07123456"}
    property_definition_delete(definition=dni, actor=actor)

    refused = studio.post(address, data)

    assert "«dni» ya no existe, y «07123456» no se puede guardar" in refused.text
    assert studio.post(address, form_data(refused)).status_code == 302


def test_a_contact_deleted_while_being_edited_can_be_created_again_whole(studio, workspace):
    address = url(workspace, "contact-edit", make_contact(workspace, first_name="Ana", last_name="Paz").pk)
    data = form_data(studio.get(address)) | {"first_name": "Anita"}
    Contact.objects.all().delete()

    page = studio.post(address, data, follow=True)
    assert "Este contacto ya no existe, así que no se guardó nada." in page.text
    assert not Contact.objects.exists()

    studio.post(url(workspace, "contact-create"), form_data(page))
    assert Contact.objects.values_list("first_name", "last_name").get() == ("Anita", "Paz")


def test_a_tool_is_saved_although_the_agent_it_was_opened_from_is_gone(studio, workspace):
    agent = make_agent(workspace)
    address = f"{url(workspace, 'tool-edit', make_tool(workspace, URL, agent=agent).pk)}?agente={agent.pk}"
    data = form_data(studio.get(address)) | {"name": "Buscar pedido"}
    agent.delete()

    assert "ya no está aquí" in studio.post(address, data, follow=True).text
    assert Tool.objects.get().name == "Buscar pedido"
