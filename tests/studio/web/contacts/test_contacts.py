from html.parser import HTMLParser

import pytest
from django.urls import reverse

from studio.web.shared.forms import PAGE_SIZE
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_create, contact_update, property_definition_create

pytestmark = pytest.mark.both_databases


class Controls(HTMLParser):
    """What a browser would submit from a page, with its handling of line breaks."""

    def __init__(self, response):
        super().__init__()
        self.values, self.name = {}, None
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag in ("input", "select", "textarea"):
            self.name = attrs["name"]
            self.values[self.name] = attrs.get("value", "").replace(
                "\n", "\r\n" if attrs.get("type") == "hidden" else ""
            )
        elif tag == "option" and "selected" in attrs:
            self.values[self.name] = attrs["value"]

    def handle_data(self, data):
        if self.get_starttag_text() and self.get_starttag_text().startswith("<textarea"):
            self.values[self.name] += data.replace("\n", "\r\n")


@pytest.fixture
def url(workspace):
    return lambda name, *args: reverse(name, args=[workspace.pk, *args])


@pytest.fixture
def ana(workspace, actor):
    for codename, kind in {"notas": "text", "puntos": "number", "vip": "boolean", "alta": "date"}.items():
        values = {"codename": codename, "label": codename, "type": kind}
        property_definition_create(workspace=workspace, values=values, actor=actor)
    properties = {"notas": "uno\ndos", "puntos": 1.234, "vip": False, "alta": "2026-01-02"}
    values = {"first_name": "Ana", "email": "ana@example.com", "properties": properties}
    return contact_create(workspace=workspace, values=values, actor=actor)


def test_a_contact_is_created_from_values_as_typed(studio, url, ana):
    typed = {
        "whatsapp_number": "+54 9 11 5555-0100",
        "properties.puntos": "1,5",
        "properties.vip": "No",
        "properties.alta": "25/12/2026",
    }
    assert studio.post(url("contact-create"), typed).url == url("contact-list")
    created = Contact.objects.get(whatsapp_number="+5491155550100")
    assert created.properties == {"puntos": 1.5, "vip": False, "alta": "2026-12-25"}


def test_an_empty_form_creates_nobody(studio, url):
    assert "Escribe al menos un dato" in studio.post(url("contact-create"), {"first_name": " "}).text
    assert not Contact.objects.exists()


def test_refusals_stand_beside_their_fields_and_keep_what_was_typed(studio, url, ana):
    typed = {"first_name": "Eva", "email": "ANA@example.com", "properties.puntos": "1.500"}
    response = studio.post(url("contact-create"), typed)
    assert set(response.context["form"].errors) == {"email", "properties.puntos"}
    assert typed.items() <= Controls(response).values.items()


def test_saving_keeps_untouched_values_that_changed_meanwhile_even_after_a_refusal(studio, url, ana, actor):
    edit = url("contact-edit", ana.pk)
    opened = Controls(studio.get(edit)).values
    meanwhile = {"notas": "tres\ncuatro", "puntos": 9, "vip": True}
    contact_update(contact=ana, changes={"first_name": "Anita", "properties": meanwhile}, actor=actor)

    refused = studio.post(edit, {**opened, "last_name": "Paz", "properties.alta": "", "email": "malo"})
    assert studio.post(edit, {**Controls(refused).values, "email": ""}).status_code == 302

    assert Contact.objects.get().values_by_codename() == {"firstName": "Anita", "lastName": "Paz", **meanwhile}


def test_paging_keeps_the_search(studio, url, workspace, actor, django_assert_max_num_queries):
    for name in ["José", *["María"] * (PAGE_SIZE + 1)]:
        contact_create(workspace=workspace, values={"first_name": name}, actor=actor)
    with django_assert_max_num_queries(9):
        first = studio.get(url("contact-list"), {"q": "maria"})
    assert "?q=maria&amp;pagina=2" in first.text
    last = studio.get(url("contact-list"), {"q": "maria", "pagina": 99})
    assert [str(contact) for contact in last.context["page"]] == ["María"]
    assert "Ningún contacto coincide" in studio.get(url("contact-list"), {"q": "nadie"}).text


def test_a_name_stays_text(studio, url, workspace, actor):
    contact = contact_create(workspace=workspace, values={"first_name": "<b>Ana</b>"}, actor=actor)
    pages = [studio.get(url(name, contact.pk)) for name in ("contact-edit", "contact-delete")]
    pages.append(studio.get(url("contact-list"), {"q": "<b>Ana x"}))
    pages.append(studio.post(url("contact-delete", contact.pk), follow=True))
    for page in pages:
        assert "&lt;b&gt;Ana" in page.text
        assert "<b>" not in page.text


def test_deleting_asks_first(studio, url, ana):
    assert "¿Eliminar a «Ana»?" in studio.get(url("contact-delete", ana.pk)).text
    assert Contact.objects.exists()
    studio.post(url("contact-delete", ana.pk))
    assert not Contact.objects.exists()


def test_a_viewer_only_reads(client, url, ana, viewer):
    client.force_login(viewer)
    assert url("contact-create") not in client.get(url("contact-list")).text
    page = client.get(url("contact-edit", ana.pk)).text
    assert ana.email in page
    assert "Guardar cambios" not in page
    for address in (url("contact-create"), url("contact-edit", ana.pk), url("contact-delete", ana.pk)):
        assert client.post(address, {"first_name": "Eva"}).status_code == 403


@pytest.mark.parametrize("name", ["contact-edit", "contact-delete"])
def test_another_workspaces_contact_is_not_found(client, ana, outsider, other_workspace, name):
    client.force_login(outsider)
    for workspace_id in (ana.workspace_id, other_workspace.pk):
        assert client.post(reverse(name, args=[workspace_id, ana.pk])).status_code == 404
