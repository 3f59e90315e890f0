import json
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from agents.links import linked_tools
from tests.support.builders import make_agent, make_tool
from tests.support.pages import form_data
from tests.tools.importers.helpers import SERVER, collection, document, parameter, shop_document
from tools.credentials.services import credential_create
from tools.importers.limits import MAX_DOCUMENT_BYTES
from tools.models import Credential, Tool
from workspaces.actors import SYSTEM

NEW_CREDENTIAL = {"credential-0-choice": "new", "credential-0-name": "Tienda", "credential-0-secret": "s3creto"}


@pytest.fixture
def curl_url(workspace):
    return reverse("tool-import-curl", args=[workspace.pk])


@pytest.fixture
def url(workspace):
    return reverse("tool-import", args=[workspace.pk])


def ticking(review, *indexes):
    keys = [review.context["form"].operations[index].key for index in indexes]
    return {"source": review.context["source"], "operations": keys}


def save_credential(workspace, **values):
    values = {"name": "Guardada", "kind": "bearer", "hosts": [SERVER], "secret": "guardado", **values}
    return credential_create(workspace=workspace, values=values, actor=SYSTEM)


def test_only_the_workspaces_admins_may_import(client, viewer, outsider, url, curl_url):
    for user, status in ((viewer, 403), (outsider, 404)):
        client.force_login(user)
        assert {send(page).status_code for page in (url, curl_url) for send in (client.get, client.post)} == {status}


def test_another_workspaces_agent_is_not_found(studio, url, other_workspace):
    assert studio.get(url, {"agente": make_agent(other_workspace).pk}).status_code == 404


def test_a_command_fills_the_form_and_saves_nothing(studio, curl_url):
    response = studio.post(curl_url, {"text": f"curl {SERVER}/pedidos -k -H 'X-Key: s3creto'"})
    assert 'value="s3creto"' in response.text and "--insecure" in response.text
    assert "no-store" in response["Cache-Control"]
    assert "s3creto" not in repr(dict(studio.session))
    assert not Tool.objects.exists()


def test_a_key_in_the_query_picks_the_saved_credential(studio, curl_url, workspace):
    saved = save_credential(workspace, kind="query", key_name="api_key")
    response = studio.post(curl_url, {"text": f"curl {SERVER}/pedidos?api_key=s3creto"})
    assert response.context["form"]["credentialId"].value() == str(saved.pk)
    assert "s3creto" not in response.text


@pytest.mark.parametrize(("rest", "named"), [("-F a=@foto.jpg", "multipart"), (f"; curl {SERVER}", "Deja solo uno")])
def test_a_refused_command_stays_in_the_box(studio, curl_url, rest, named):
    response = studio.post(curl_url, {"text": f"curl {SERVER} {rest}"})
    assert named in response.text and f"curl {SERVER} {rest}</textarea>" in response.text


def test_ticked_operations_become_linked_tools(studio, url, workspace):
    agent = make_agent(workspace)
    url += f"?agente={agent.pk}"
    review = studio.post(url, {"text": shop_document()})
    assert "multipart/form-data" in review.text
    assert not Tool.objects.exists()

    assert studio.post(url, ticking(review, 0, 1) | NEW_CREDENTIAL).status_code == 302
    credential = Credential.objects.get()
    assert (credential.secret.reveal(), credential.hosts) == ("s3creto", ["api.example.com"])
    assert [
        (tool.function_name, tool.credential, tool.settings.get("bodyTemplate")) for tool in linked_tools(agent)
    ] == [
        ("consultar_pedido", credential, None),
        ("crear_pedido", credential, {"producto": "{{arg.producto}}"}),
    ]


def test_a_saved_credential_is_offered_only_for_its_hosts(studio, url, workspace):
    saved = save_credential(workspace)
    elsewhere = save_credential(workspace, name="Ajena", hosts=["otro.example.com"])
    review = studio.post(url, {"text": shop_document()})
    assert f'value="{saved.pk}" selected' in review.text and str(elsewhere.pk) not in review.text
    studio.post(url, ticking(review, 0) | {"credential-0-choice": saved.pk})
    assert Tool.objects.get().credential == saved


def test_a_new_oauth2_credential_asks_for_the_ticked_scopes_only(studio, url):
    scheme = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}}
    paths = {f"/{scope}": {"get": {"security": [{"o": [scope]}]}} for scope in ("leer", "agendar", "borrar")}
    review = studio.post(url, {"text": document(paths=paths, components={"securitySchemes": {"o": scheme}})})
    studio.post(url, ticking(review, 0, 1) | NEW_CREDENTIAL | {"credential-0-username": "cliente"})
    assert Credential.objects.get().scope == "leer agendar"


def test_a_saved_credential_without_the_scope_is_not_chosen_and_choosing_it_warns(studio, url, workspace):
    saved = save_credential(workspace, kind="oauth2", username="c", token_url=f"{SERVER}/token", scope="leer")
    scheme = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}}
    text = document(security=[{"o": ["agendar"]}], components={"securitySchemes": {"o": scheme}})
    review = studio.post(url, {"text": text})
    assert form_data(review)["credential-0-choice"] == "new"
    done = studio.post(url, ticking(review, 0) | {"credential-0-choice": saved.pk}, follow=True)
    assert "le falta el scope agendar" in done.text


def test_a_commands_key_becomes_a_credential_once_on_the_way_to_the_form(studio, curl_url):
    step = form_data(studio.post(curl_url, {"text": f"curl {SERVER}/pedidos -d api_key=s3creto"}))
    assert not Credential.objects.exists()
    assert "api_key=s3creto</textarea>" in studio.post(curl_url, step | {"back": ""}).text
    form, again = (studio.post(curl_url, step) for _time in range(2))
    credential = Credential.objects.get()
    assert (credential.kind, credential.secret.reveal()) == ("placeholder", "s3creto")
    assert form_data(form)["credentialId"] == str(credential.pk) and "s3creto" not in form.text
    assert "Ya existe una credencial" in again.text and str(credential.pk) in again.text


def test_a_required_header_is_asked_for_only_if_its_operation_is_ticked(studio, url):
    paths = {"/a": {"get": {}}, "/b": {"get": {"parameters": [parameter("X-Sucursal", "header", required=True)]}}}
    review = studio.post(url, {"text": document(paths=paths)})
    assert studio.post(url, ticking(review, 0, 1)).context["form"].errors["header-0"] == ["Escribe el valor."]
    assert studio.post(url, ticking(review, 0)).status_code == 302
    assert Tool.objects.get().header_values is None


def test_a_collection_brings_its_token_and_asks_for_what_it_lacks(studio, workspace):
    url = reverse("tool-import-postman", args=[workspace.pk])
    review = studio.post(url, {"text": collection()})
    assert studio.post(url, form_data(review) | ticking(review, 1) | {"header-0": "norte"}).status_code == 302
    tool = Tool.objects.get()
    assert tool.credential.secret.reveal() == "s3creto"
    assert tool.header_values.reveal() == {"X-Version": "2", "X-Sucursal": "norte"}


def test_a_name_in_use_is_numbered_and_sending_twice_makes_no_copy(studio, url, workspace):
    make_tool(workspace, SERVER)
    review = studio.post(url, {"text": shop_document()})
    assert "se llamará consultar_pedido_2" in review.text
    answers = [studio.post(url, ticking(review, 1) | {"credential-0-choice": "none"}) for _time in range(2)]
    assert "Ya existe una herramienta" in answers[1].text
    assert {tool.function_name for tool in Tool.objects.all()} == {"consultar_pedido", "consultar_pedido_2"}


def test_one_refusal_creates_nothing_and_keeps_the_choices(studio, url, workspace, monkeypatch):
    monkeypatch.setattr("agents.links.MAX_LOADED_TOOLS", 1)
    url += f"?agente={make_agent(workspace).pk}"
    response = studio.post(url, ticking(studio.post(url, {"text": shop_document()}), 0, 1) | NEW_CREDENTIAL)
    assert "consultar_pedido: Un agente admite hasta 1" in response.text
    assert not Tool.objects.exists() and not Credential.objects.exists()
    assert response.text.count(" checked") == 2 and 'value="s3creto"' in response.text


def test_a_missing_secret_or_tick_is_asked_for(studio, url):
    review = studio.post(url, {"text": shop_document()})
    assert "Marca al menos una" in studio.post(url, ticking(review) | NEW_CREDENTIAL).text
    assert (
        "Escribe el secreto" in studio.post(url, ticking(review, 0) | NEW_CREDENTIAL | {"credential-0-secret": ""}).text
    )
    assert not Tool.objects.exists()


def test_an_upload_without_a_server_is_kept_while_the_base_url_is_asked_for(studio, url):
    text = document(servers=[])
    form = studio.post(url, {"file": SimpleUploadedFile("api.json", text.encode("utf-8-sig"))}).context["form"]
    assert "URL base" in form.errors["base_url"][0] and form["text"].value() == text
    review = studio.post(url, {"text": text, "base_url": SERVER})
    back = studio.post(url, ticking(review) | {"back": ""}).context["form"]
    assert (back["text"].value(), back["base_url"].value()) == (text, SERVER)


@pytest.mark.parametrize(
    ("content", "named"),
    [("ñ".encode("utf-16"), "UTF-8"), (b"x" * (MAX_DOCUMENT_BYTES + 1), "5 MB"), (b"", "vacío")],
    ids=["utf-16", "large", "empty"],
)
def test_an_unreadable_upload_names_the_cause(studio, url, content, named):
    assert (
        named in studio.post(url, {"file": SimpleUploadedFile("api.json", content)}).context["form"].errors["file"][0]
    )


def test_the_documents_text_stays_text(studio, url):
    response = studio.post(url, {"text": document({"summary": "<script>alert(1)</script>"})})
    assert "<script>alert" not in response.text and "&lt;script&gt;alert" in response.text


def test_the_largest_document_gets_through_both_steps(studio, url):
    text = json.dumps(json.loads(document()) | {"x-relleno": [{}] * 700_000}, indent=1)
    text = text.ljust(MAX_DOCUMENT_BYTES, "\n").replace("\n", "\r\n")
    data = urlencode(ticking(studio.post(url, {"text": text}), 0), doseq=True)
    assert studio.post(url, data, content_type="application/x-www-form-urlencoded").status_code == 302
    assert Tool.objects.count() == 1
