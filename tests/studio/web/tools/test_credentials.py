import pytest
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.builders import make_tool, run
from tools.credentials.services import credential_create
from tools.models import Credential

FORM = {"name": "Tienda", "kind": "bearer", "hosts": "api.example.com", "secret": "token-guardado"}
TOKEN_HEADER = "Header del token (opcional)"


def url(name, workspace, *rows):
    return reverse(name, args=[workspace.pk, *(row.pk for row in rows)])


@pytest.fixture
def credential(workspace, actor):
    return credential_create(workspace=workspace, values=FORM | {"hosts": ["api.example.com"]}, actor=actor)


@pytest.fixture
def tool(workspace, credential):
    return make_tool(workspace, "https://api.example.com/pedidos", credentialId=str(credential.pk))


def test_only_the_chosen_kinds_fields_show_and_a_rotation_reaches_the_tool(site, page, owner, workspace, endpoint):
    site.sign_in(page, owner)
    page.goto(site.url + url("credential-create", workspace))
    for kind, labels in {
        "bearer": ["Token de acceso"],
        "basic": ["Usuario", "Contraseña"],
        "query": ["Nombre del parámetro", "Clave de API"],
        "oauth2": ["URL del token", "Scope (opcional)", "Client ID", "Client secret", TOKEN_HEADER],
        "oauth2_refresh": ["URL del token", "Client ID", "Client secret", "Refresh token inicial", TOKEN_HEADER],
        "google_service_account": ["Archivo de la clave (JSON)", "Scope"],
        "placeholder": ["Secreto"],
        "header": ["Nombre del header", "Clave de API"],
    }.items():
        page.get_by_label("Tipo").select_option(kind)
        shown = [text.strip() for text in page.locator(".credential-form label:visible").all_inner_texts()]
        assert shown == ["Nombre", "Tipo", *labels, "Dominios permitidos"]
    page.get_by_label("Nombre", exact=True).fill("Tienda")
    page.get_by_label("Nombre del header").fill("X-Api-Key")
    page.get_by_label("Clave de API").fill("clave-vieja")
    page.get_by_label("Dominios permitidos").fill(endpoint.url("/pedidos"))
    page.get_by_role("button", name="Crear credencial").click()
    page.get_by_role("link", name="Editar").click()
    tool = make_tool(workspace, endpoint.url("/pedidos"), credentialId=str(Credential.objects.get().pk))
    run(tool)
    page.get_by_label("Clave de API").fill("clave-nueva")
    page.get_by_role("button", name="Guardar cambios").click()
    expect(page.locator(".item")).to_contain_text("En uso: Consultar pedido")
    run(tool)

    assert [request.headers["X-Api-Key"] for request in endpoint.requests] == ["clave-vieja", "clave-nueva"]


@pytest.mark.parametrize(
    "hosts",
    [
        "api.example.com\r\nb.example.com:8443\r\n",
        " API.example.com, b.example.com:8443",
        "https://api.example.com/v1?campos=id,total https://b.example.com:8443/",
        "https://api.example.com/v1,https://b.example.com:8443",
    ],
)
def test_hosts_are_read_as_people_type_them(studio, workspace, hosts):
    studio.post(url("credential-create", workspace), FORM | {"hosts": hosts})
    assert Credential.objects.get().hosts == ["api.example.com", "b.example.com:8443"]


def test_another_kinds_hidden_fields_are_ignored(studio, workspace):
    typed = {"kind": "basic", "basic_account": "ana", "client_id": "otro", "token_url": "no es una URL"}
    studio.post(url("credential-create", workspace), FORM | typed)
    assert Credential.objects.values_list("username", "token_url").get() == ("ana", "")


def test_a_typed_secret_survives_an_error_in_an_uncached_page(studio, workspace):
    response = studio.post(url("credential-create", workspace), FORM | {"kind": "oauth2", "hosts": "localhost"})

    assert set(response.context["form"].errors) == {"hosts", "client_id", "token_url"}
    assert '<input type="password" name="secret" value="token-guardado"' in response.text
    assert 'autocomplete="new-password"' in response.text
    assert "no-store" in response["Cache-Control"]


def test_a_stored_secret_never_shows_and_stays_unless_it_would_go_somewhere_new(studio, workspace, credential):
    edit = url("credential-edit", workspace, credential)
    moved = studio.post(edit, FORM | {"secret": "", "hosts": "otro.example.com"})
    renamed = studio.post(edit, FORM | {"secret": "", "name": "Depósito"}, follow=True)
    credential.refresh_from_db()

    assert moved.context["form"].has_error("secret", "retype")
    assert (credential.name, credential.secret.reveal()) == ("Depósito", "token-guardado")
    assert not any("token-guardado" in response.text for response in (moved, renamed, studio.get(edit)))


def test_dropping_a_host_names_the_tools_that_will_fail(studio, workspace, credential, tool):
    edit = url("credential-edit", workspace, credential)
    assert (
        "ya no está permitido: Consultar pedido"
        in studio.post(edit, FORM | {"hosts": "b.example.com"}, follow=True).text
    )


def test_deletion_is_confirmed_and_refused_while_in_use(studio, workspace, credential, tool):
    delete = url("credential-delete", workspace, credential)
    refused = studio.post(delete, follow=True)
    assert "está en uso" in refused.text
    assert url("tool-edit", workspace, tool) in refused.text

    tool.delete()
    assert "¿Eliminar la credencial «Tienda»?" in studio.get(delete).text
    assert Credential.objects.exists()
    studio.post(delete)
    assert not Credential.objects.exists()


def test_a_viewer_only_lists_and_another_workspace_sees_nothing(
    workspace, other_workspace, viewer, outsider, credential
):
    pages = ("credential-edit", "credential-delete")
    client = Client()
    client.force_login(viewer)
    assert "api.example.com" in client.get(url("credential-list", workspace)).text
    assert {client.post(url(name, workspace, credential), FORM).status_code for name in pages} == {403}
    client.force_login(outsider)
    assert {client.post(url(name, other_workspace, credential), FORM).status_code for name in pages} == {404}


def test_a_refresh_token_is_kept_by_an_edit_and_never_shown(studio, workspace):
    typed = FORM | {"kind": "oauth2_refresh", "client_id": "app", "token_url": "https://auth.example.com/token"}
    refused = studio.post(url("credential-create", workspace), typed)
    assert list(refused.context["form"].errors) == ["refresh_token"]

    studio.post(url("credential-create", workspace), typed | {"refresh_token": "TG-guardado"})
    page = url("credential-edit", workspace, Credential.objects.get())
    studio.post(page, typed | {"secret": "", "token_header": "X-Token"})

    stored = Credential.objects.get()
    assert (stored.refresh_token.reveal(), stored.token_header) == ("TG-guardado", "X-Token")
    assert "-guardado" not in studio.get(page).text


def test_a_wrong_key_file_is_explained_beside_its_field(studio, workspace):
    typed = FORM | {"kind": "google_service_account", "key_file": "{}"}
    refused = studio.post(url("credential-create", workspace), typed)
    assert set(refused.context["form"].errors) == {"key_file", "google_scope"}


def test_a_change_of_kind_warns_of_the_tools_that_it_breaks(studio, workspace, credential, tool):
    response = studio.post(url("credential-edit", workspace, credential), FORM | {"kind": "placeholder"}, follow=True)
    assert "va en {{secret}}: Consultar pedido" in response.text
