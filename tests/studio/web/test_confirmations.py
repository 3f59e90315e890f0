"""A confirmation names what will break."""

from datetime import timedelta

from django.utils import timezone

from tests.support.builders import make_agent, make_contact, make_tool
from tests.support.pages import form_data, url
from tests.support.services import *  # noqa: F403
from tools.actions.services import action_create
from tools.integrations.models import Booking, Customer
from tools.integrations.services import connection_create
from workspaces.actors import Actor, Door
from workspaces.api_keys import api_key_create
from workspaces.contacts.services import property_definition_create
from workspaces.invitations import invitation_create, pending_invitations
from workspaces.models import ApiKey, Membership, Role

URL = "https://api.example.com/pedidos"


def test_deleting_a_property_names_the_actions_tools_and_agents_that_use_it(studio, workspace, actor):
    by = {"workspace": workspace, "actor": actor}
    dni, other = (property_definition_create(values={"codename": name, "label": name}, **by) for name in ("dni", "dn"))
    action_create(values={"name": "Avisar al CRM", "codename": "dni", "url": URL}, **by)
    for name, required in (("exige", True), ("opcional", False)):
        bound = [{"name": "documento", "value": "{{ contact.dni }}", "required": required}]
        make_tool(workspace, URL, name=name, function_name=name, boundParameters=bound)
    template = {"bodyTemplate": {"d": "{{contact.dni}}"}, "parameters": []}
    make_tool(workspace, URL, name="plantilla", function_name="plantilla", **template)
    make_tool(workspace, URL, name="ajena", function_name="ajena")
    make_tool(workspace, URL, name="guarda", function_name="guarda", saveToContact={"dni": "documento"})
    make_agent(workspace, name="Ventas", prompt="Envía {{contact.dni}}.", reads_contact=["dni"])

    page = studio.get(url(workspace, "property-delete", dni.pk))

    assert page.context["consequences"] == [
        "Estas acciones dejarán de avisar: «Avisar al CRM».",
        "Estas herramientas fallarán en cada llamada, porque lo necesitan: «exige», «plantilla».",
        "Estas herramientas enviarán el dato vacío: «opcional».",
        "Estas herramientas ya no podrán guardarlo en el contacto: «guarda».",
        "Estos agentes dejarán de verlo o de guardarlo: «Ventas».",
        "El prompt de estos agentes lo nombra: «Ventas».",
    ]
    assert studio.get(url(workspace, "property-delete", other.pk)).context["consequences"] == []


def test_disconnecting_a_calendar_or_deleting_a_contact_counts_the_appointments_to_come(studio, workspace, actor, ghl):
    connection = connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor)
    contact = make_contact(workspace, first_name="Ana")
    customer = Customer.objects.create(workspace=workspace, connection=connection, contact=contact, identity="ana")
    for days, appointment_id in ((-1, "pasada"), (1, "una"), (2, "otra"), (3, "")):
        start = timezone.now() + timedelta(days=days)
        Booking.objects.create(workspace=workspace, customer=customer, starts_at=start, appointment_id=appointment_id)
    make_agent(workspace, name="Turnos", prompt="Agenda con ghl_book_appointment.")

    page = studio.get(url(workspace, "integration-disconnect", connection.provider)).text

    assert "El prompt de estos agentes las nombra: «Turnos»." in page
    assert "se agendaron 2 citas que aún no llegan" in page
    assert "Agendó por chat 2 citas" in studio.get(url(workspace, "contact-delete", contact.pk)).text


def test_making_an_admin_a_viewer_asks_first_and_names_their_invitations(studio, workspace, viewer):
    Membership.objects.update(role=Role.ADMIN)
    invitation_create(workspace=workspace, email="nueva@example.com", role="viewer", actor=Actor(Door.STUDIO, viewer))
    address = url(workspace, "member-role", Membership.objects.get(user=viewer).pk)
    assert f'href="{address}"' in studio.get(url(workspace, "member-list")).text

    page = studio.get(address)
    assert "dejarán de funcionar: «nueva@example.com»." in page.text
    assert pending_invitations().exists()

    done = studio.post(address, form_data(page), headers={"Referer": f"http://testserver{address}"})
    assert done.url == url(workspace, "member-list")
    assert Membership.objects.get(user=viewer).role == Role.VIEWER
    assert not pending_invitations().exists()


def test_revoking_a_key_says_when_it_was_last_used(studio, workspace, actor):
    key, _token = api_key_create(workspace=workspace, name="Canal", actor=actor)
    ApiKey.objects.update(last_used_at=timezone.now() - timedelta(hours=3, minutes=30))

    assert "por última vez hace 3\xa0horas." in studio.get(url(workspace, "api-key-revoke", key.pk)).text
