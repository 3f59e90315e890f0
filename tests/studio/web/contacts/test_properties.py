import pytest
from django.urls import reverse

from workspaces.contacts.models import Contact, PropertyDefinition
from workspaces.contacts.services import contact_create, property_definition_create


@pytest.fixture
def url(workspace):
    return lambda name, *args: reverse(name, args=[workspace.pk, *args])


@pytest.fixture
def dni(workspace, actor):
    """A property that one contact has a value for."""
    definition = property_definition_create(
        workspace=workspace, values={"codename": "dni", "label": "DNI"}, actor=actor
    )
    contact_create(workspace=workspace, values={"properties": {"dni": "0042"}}, actor=actor)
    return definition


def test_the_codename_comes_from_the_label_and_the_list_shows_its_placeholder(studio, url):
    page = studio.post(url("property-create"), {"label": "Número de socio", "type": "text"}, follow=True).text
    assert "{{contact.numero_de_socio}}" in page
    assert "{{contact.whatsappNumber}}" in page


def test_a_bad_codename_gets_a_suggestion(studio, url):
    response = studio.post(url("property-create"), {"label": "Año", "codename": "año de alta", "type": "number"})
    assert "anio_de_alta" in response.context["form"].errors["codename"][0]
    assert not PropertyDefinition.objects.exists()


def test_the_label_changes_but_not_a_type_in_use(studio, url, dni):
    refused = studio.post(url("property-edit", dni.pk), {"label": "Documento", "type": "number"})
    assert set(refused.context["form"].errors) == {"type"}
    studio.post(url("property-edit", dni.pk), {"label": "Documento", "type": "text"})
    assert PropertyDefinition.objects.values_list("codename", "label", "type").get() == ("dni", "Documento", "text")


def test_deleting_says_what_is_lost(studio, url, dni):
    assert "Se borra el valor de 1 contacto." in studio.get(url("property-delete", dni.pk)).text
    studio.post(url("property-delete", dni.pk))
    assert not PropertyDefinition.objects.exists()
    assert Contact.objects.get().properties == {}


def test_a_viewer_only_reads(client, url, dni, viewer):
    client.force_login(viewer)
    page = client.get(url("property-list")).text
    assert "{{contact.dni}}" in page
    for address in (url("property-create"), url("property-edit", dni.pk), url("property-delete", dni.pk)):
        assert address not in page
        assert client.post(address).status_code == 403


@pytest.mark.parametrize("name", ["property-edit", "property-delete"])
def test_another_workspaces_property_is_not_found(client, dni, outsider, other_workspace, name):
    client.force_login(outsider)
    assert client.post(reverse(name, args=[other_workspace.pk, dni.pk])).status_code == 404
