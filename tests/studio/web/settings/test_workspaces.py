import re

import pytest
from django import forms
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse
from django.views.defaults import server_error

from studio.web.shared.forms import add_service_errors
from studio.web.shared.navigation import SECTIONS
from tests.support.pages import resubmit
from workspaces.members import workspaces_administered_by
from workspaces.models import User
from workspaces.services import workspace_create

VALUES = {"name": "Sucursal Norte", "time_zone": "America/Bogota", "country": "CO"}


def front_page(workspace):
    return reverse(SECTIONS[0].url_name, args=[workspace.pk])


def test_home_opens_the_last_used_workspace_or_else_the_first(studio, workspace, owner, actor):
    first = workspace_create(values={"name": "Almacén"}, admin=owner, actor=actor)
    assert studio.get("/").url == front_page(first)
    studio.get(reverse("contact-list", args=[workspace.pk]))
    studio.get(reverse("contact-list", args=[first.pk]), headers={"HX-Request": "true"})
    assert studio.get("/").url == front_page(workspace)


def test_home_ignores_the_workspace_of_the_browsers_previous_user(studio, workspace, outsider, other_workspace):
    studio.get(reverse("contact-list", args=[workspace.pk]))
    studio.force_login(outsider)
    assert studio.get("/").url == front_page(other_workspace)


@pytest.mark.parametrize("is_superuser", [True, False])
def test_without_a_workspace_only_a_superuser_may_create_one(client, db, is_superuser):
    client.force_login(User.objects.create_user("nueva@example.com", is_superuser=is_superuser))
    assert (reverse("workspace-create") in client.get("/").text) == is_superuser
    assert client.post(reverse("workspace-create"), VALUES).status_code == (302 if is_superuser else 403)


def test_an_admin_creates_a_workspace_and_can_switch_to_it(studio, workspace, owner, other_workspace):
    response = studio.post(reverse("workspace-create"), VALUES)
    created = workspaces_administered_by(owner).get(**VALUES)
    assert response.url == front_page(created)
    page = studio.get(reverse("contact-list", args=[workspace.pk])).text
    assert f'href="{reverse("workspace-home", args=[created.pk])}"' in page
    assert other_workspace.name not in page


def test_settings_are_saved(studio, workspace):
    studio.post(reverse("workspace-settings", args=[workspace.pk]), VALUES)
    workspace.refresh_from_db()
    assert {name: getattr(workspace, name) for name in VALUES} == VALUES


def test_a_refusal_stands_beside_its_field_in_tu_form(studio, workspace):
    page = studio.post(reverse("workspace-settings", args=[workspace.pk]), {**VALUES, "name": "x" * 101}).text
    assert 'aria-invalid="true" aria-describedby="id_name_helptext id_name_error"' in page
    assert 'id="id_name_error"><li>Asegúrate de que' in page
    assert "x" * 101 in page


def test_a_viewer_only_reads_the_settings(client, workspace, viewer):
    client.force_login(viewer)
    url = reverse("workspace-settings", args=[workspace.pk])
    assert "Guardar cambios" not in client.get(url).text
    assert client.post(url, VALUES).status_code == 403
    assert client.get(reverse("workspace-create")).status_code == 403


def test_the_current_section_and_tab_follow_the_path(studio, workspace):
    page = studio.get(reverse("property-list", args=[workspace.pk])).text
    assert re.findall(r'aria-current="page">(\w+)', page) == ["Propiedades"]
    assert re.findall(r'aria-current="true"><svg.*?</svg>(\w+)', page) == ["Contactos"]


def test_service_errors_go_to_the_nearest_field_and_none_is_lost():
    class Form(forms.Form):
        url = forms.CharField(required=False)
        headers = forms.CharField(required=False)

    form = Form({})
    form.is_valid()
    error = ValidationError({"settings.url": "a", "headers.0.name": "b", "unknown.key": "c"})
    add_service_errors(form, error, {"settings.url": "url"})
    add_service_errors(form, ValidationError("d"))
    assert form.errors == {"url": ["a"], "headers": ["b"], "__all__": ["c", "d"]}


def test_error_pages_are_in_spanish(studio, other_workspace, rf):
    responses = {
        "No pudimos leer la solicitud": studio.get("/", headers={"host": "unlisted.test"}),
        "El formulario venció": Client(enforce_csrf_checks=True).post(reverse("account_login")),
        "No encontramos esta página": studio.get(reverse("workspace-settings", args=[other_workspace.pk])),
        "Algo falló de nuestro lado": server_error(rf.get("/")),
    }
    assert [page.status_code for heading, page in responses.items() if heading in page.text] == [400, 403, 404, 500]


@pytest.mark.parametrize("is_staff", [False, True])
def test_without_a_workspace_staff_are_shown_the_way_to_the_support_site(client, db, is_staff):
    client.force_login(User.objects.create(email="soporte@example.com", is_staff=is_staff))
    assert ('href="/admin/"' in client.get("/").text) is is_staff


def test_zones_and_countries_are_offered_by_their_spanish_names(studio, root, workspace):
    for page in (
        studio.get(reverse("workspace-settings", args=[workspace.pk])),
        root.get(reverse("admin:workspaces_workspace_change", args=[workspace.pk])),
    ):
        options = dict(re.findall(r'<option value="(.*?)".*?>(.*?)</option>', page.text))
        assert options["America/Mexico_City"] == "México: Ciudad de México"
        assert (options["America/Bogota"], options["DE"]) == ("Colombia", "Alemania (+49)")
        assert not {"localtime", "Factory", "Etc/GMT+3", "US/Eastern"} & set(options)
        assert [label for value, label in options.items() if value and label.startswith(value)] == []
        assert len(set(options.values())) == len(options)


def test_a_zone_that_is_no_longer_offered_survives_a_save(studio, workspace):
    workspace.time_zone = "US/Eastern"
    workspace.save()
    resubmit(studio, reverse("workspace-settings", args=[workspace.pk]), name="Otra")
    workspace.refresh_from_db()
    assert (workspace.name, workspace.time_zone) == ("Otra", "US/Eastern")
