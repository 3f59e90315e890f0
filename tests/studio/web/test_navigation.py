from django.urls import reverse
from playwright.sync_api import expect

from tests.support.builders import make_agent
from tests.support.pages import url
from workspaces.services import workspace_create


def test_every_page_links_the_api_reference_and_for_staff_the_support_site(studio, workspace, owner):
    address, support = url(workspace, "agent-list"), f'href="{reverse("admin:index")}"'
    page = studio.get(address).text
    assert reverse("api-reference") in page and support not in page

    owner.is_staff = True
    owner.save()
    assert support in studio.get(address).text


def test_workspaces_of_one_name_are_told_apart(studio, root, workspace, owner, actor):
    address = url(workspace, "agent-list")
    assert f"{workspace.short_id} · Creado" not in studio.get(address).text
    twin = workspace_create(values={"name": workspace.name.upper()}, admin=owner, actor=actor)

    assert all(f"{each.short_id} · Creado" in studio.get(address).text for each in (workspace, twin))
    picker = {"app_label": "agents", "model_name": "agent", "field_name": "workspace"}
    for page in (
        studio.get(url(workspace, "agent-move", make_agent(workspace).pk)),
        root.get(reverse("admin:agents_agent_changelist"), {"workspace": "aurora"}),
        root.get(reverse("admin:autocomplete"), picker),
    ):
        assert f"{twin.name} {twin.short_id}" in page.text


def test_a_menu_closes_when_focus_leaves_and_a_phone_shows_the_current_tab(page, site, workspace, owner):
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "retention-settings"))
    page.locator(".menu-trigger").first.press("Enter")
    for _entry in range(2):
        page.keyboard.press("Tab")
        expect(page.locator(".menu[open]")).to_have_count(1)
    page.keyboard.press("Tab")
    expect(page.locator(".menu[open]")).to_have_count(0)

    page.set_viewport_size({"width": 320, "height": 700})
    page.reload()
    expect(page.get_by_role("link", name="Conservación")).to_be_in_viewport(ratio=0.95)


def test_a_new_workspace_starts_in_the_browsers_time_zone(page, site, workspace, owner):
    site.sign_in(page, owner)
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "America/Buenos_Aires"})
    page.goto(site.url + reverse("workspace-create"))
    expect(page.get_by_label("Zona horaria")).to_have_value("America/Argentina/Buenos_Aires")
