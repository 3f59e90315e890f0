import pytest

from agents.models import Agent
from agents.services import agent_update
from studio.web.shared.changes import changes_between, versions_of
from tests.support.builders import make_agent, make_tool
from tests.support.pages import form_data, resubmit, url
from tests.tools.helpers import change, make_credential
from tools.credentials.services import credential_create, credential_delete
from tools.models import Tool
from tools.services import tool_update

URL = "https://api.example.com/pedidos"


def restore_first(studio, workspace, kind, row, version):
    first = versions_of(row).last()
    return studio.post(url(workspace, f"{kind}-restore", row.pk, first.history_id), {"version": version}, follow=True)


def test_history_says_who_changed_what_through_which_door(studio, workspace, owner, actor):
    tool = make_tool(workspace, URL, headers={"Authorization": "Bearer primer-token"})
    tool_update(tool=tool, changes={"settings": {"headers": {"Authorization": "Bearer segundo-token"}}}, actor=actor)
    resubmit(studio, url(workspace, "tool-edit", tool.pk), description="Busca un envío por su número.")

    response = studio.get(url(workspace, "tool-history", tool.pk))

    by_form, by_api, _created = response.context["entries"]
    assert (by_form["version"].history_actor, by_form["version"].history_door) == (owner.email, "studio_tool_form")
    assert (by_api["version"].history_actor, by_api["version"].history_door) == ("pruebas", "api")
    assert [change.label for change in by_api["changes"]] == ["Valores de los headers"]
    assert "Busca un <del>pedido </del><ins>envío </ins>por su número." in response.text
    assert "-token" not in response.text


def test_a_small_change_to_a_long_prompt_is_shown_with_little_context(workspace, actor):
    filler = "".join(f"Regla {number}.\n" for number in range(300))
    agent = make_agent(workspace, prompt=filler + "Saluda con amabilidad.")
    agent_update(agent=agent, changes={"prompt": filler + "Saluda con brevedad."}, actor=actor)
    new, old = versions_of(agent)

    [change] = changes_between(old, new)

    assert change.pieces[-2:] == [("removed", "amabilidad."), ("added", "brevedad.")]
    assert sum(len(text) for _kind, text in change.pieces) < 400


def test_restoring_a_prompt(studio, workspace, actor):
    agent = make_agent(workspace, prompt="Original")
    agent_update(agent=agent, changes={"prompt": "Roto"}, actor=actor)

    assert "Alguien guardó otro cambio" in restore_first(studio, workspace, "agent", agent, version=1).text
    assert Agent.objects.get().prompt == "Roto"
    restore_first(studio, workspace, "agent", agent, version=2)
    assert Agent.objects.get().prompt == "Original"


def test_restoring_a_tool_brings_back_its_settings_and_its_headers(studio, workspace, actor):
    tool = make_tool(workspace, URL, timeoutMs=900, headers={"X-Clave": "la-de-siempre"})
    headers = {"X-Clave": "********", "X-Sede": "centro"}
    change(tool, actor, timeoutMs=None, method="GET", sign=True, headers=headers)
    assert "su valor se pierde: X-Sede" in studio.get(url(workspace, "tool-history", tool.pk)).text

    restore_first(studio, workspace, "tool", tool, version=2)

    restored = Tool.objects.get()
    assert restored.settings == tool.settings
    assert restored.header_values.reveal() == {"X-Clave": "la-de-siempre"}


@pytest.mark.parametrize("later", ["another value", "a credential", "another value, before the upgrade"])
def test_restoring_asks_for_a_header_whose_value_is_gone(studio, workspace, endpoint, later):
    tool = make_tool(workspace, endpoint.url(), headers={"Accept": "text/csv", "Authorization": "Bearer viejo"})
    if later == "a credential":
        credential = make_credential(workspace, endpoint, "bearer", secret="nuevo")
        changed = change(tool, headers={"Accept": "********"}, credentialId=str(credential.pk))
    else:
        changed = change(tool, headers={"Accept": "********", "Authorization": "Bearer nuevo"})
    if "upgrade" in later:
        Tool.objects.update(header_changes={})
        tool.history.update(header_changes={})

    page = restore_first(studio, workspace, "tool", tool, version=2)

    assert "el header Authorization y guarda" in page.text
    assert Tool.objects.get().version == changed.version
    address, typed = url(workspace, "tool-edit", tool.pk), form_data(page)
    assert "Escribe el valor." in studio.post(address, typed).text
    studio.post(
        address, typed | {"headers-0-value": typed["headers-0-value"] or "text/csv", "headers-1-value": "Bearer viejo"}
    )
    assert Tool.objects.get().header_values.reveal() == {"Accept": "text/csv", "Authorization": "Bearer viejo"}
    assert Tool.objects.get().credential is None


def test_restoring_an_old_host_opens_the_form_instead_of_sending_the_token_there(studio, workspace, actor):
    tool = make_tool(workspace, URL, headers={"X-Clave": "la-de-hoy"})
    change(tool, actor, endpointUrl="https://nuevo.example.com/", headers={"X-Clave": "la-de-hoy"})

    response = restore_first(studio, workspace, "tool", tool, version=2)

    assert "vuelve a escribir este valor" in response.text
    assert form_data(response)["endpointUrl"] == URL
    assert Tool.objects.get().settings["endpointUrl"] == "https://nuevo.example.com/"


def test_history_names_credentials(studio, workspace, actor):
    values = {"kind": "bearer", "hosts": ["api.example.com"], "secret": "de-la-api"}
    old, new = (credential_create(workspace=workspace, values=values | {"name": name}, actor=actor) for name in "AB")
    tool = make_tool(workspace, URL, credentialId=str(old.pk))
    tool_update(tool=tool, changes={"settings": {"credentialId": str(new.pk)}}, actor=actor)
    address = url(workspace, "tool-history", tool.pk)

    assert "<del>«A»</del><ins>«B»</ins>" in studio.get(address).text
    credential_delete(credential=old, actor=actor)
    assert "<del>Una credencial que ya se eliminó</del><ins>«B»</ins>" in studio.get(address).text
