"""axe-core on every Studio page. The `page` fixture also fails on any console error or CSP report."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from playwright.sync_api import expect

from tests.support.pages import url
from tests.support.populated import page_addresses, populate
from tests.support.services import *  # noqa: F403

LOOKS = {"wide and light": (1280, "light"), "narrow and dark": (375, "dark")}
VIOLATIONS = "axe.run({resultTypes: ['violations']}).then((results) => results.violations)"
LAYOUT_FAULTS = """() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const wraps = all(".tabs").some((row) => new Set(all("a", row).map((tab) => tab.offsetTop)).size > 1);
  const names = all(".sidebar-workspace, .sidebar .menu:first-child .menu-label");
  const isUnnamed = names.length && !names.some((name) => name.checkVisibility());
  return [wraps && "tabs wrap", isUnnamed && "hides the workspace's name"].filter(Boolean);
}"""


@pytest.fixture
def ids(workspace, owner, endpoint, ghl, store, worker):
    return populate(workspace, owner, endpoint=endpoint, ghl=ghl, store=store, worker=worker)


@pytest.fixture
def addresses(ids, studio):
    """Before the browser starts: Django's test client cannot run inside Playwright's event loop."""
    return list(page_addresses(ids, Client())), list(page_addresses(ids, studio))


def faults_of(page):
    """In both looks: serious violations, sideways scrolling, wrapped tabs and an unnamed workspace."""
    faults = []
    page.evaluate(Axe().axe_script)
    for look, (width, scheme) in LOOKS.items():
        page.set_viewport_size({"width": width, "height": 900})
        # Contrast is judged on the final colours, not halfway through a transition.
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        faults += [
            f"{look}: {violation['id']} at {[node['target'] for node in violation['nodes']]}"
            for violation in page.evaluate(VIOLATIONS)
            if violation["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append(f"{look}: scrolls sideways")
        faults += [f"{look}: {fault}" for fault in page.evaluate(LAYOUT_FAULTS)]
    return faults


def test_the_check_finds_a_fault(page):
    tabs = "<nav class='tabs'><a>Uno</a><br><a>Dos</a></nav>"
    page.set_content(f"<html lang='es'><title>Mal</title><input><p style='width: 900px'>Ancho</p>{tabs}")
    assert [fault.split(" at ")[0] for fault in faults_of(page)] == [
        "wide and light: label",
        "wide and light: tabs wrap",
        "narrow and dark: label",
        "narrow and dark: scrolls sideways",
        "narrow and dark: tabs wrap",
    ]


def test_every_page(addresses, page, site, owner):
    (public, signed_in), faults = addresses, {}

    def walk(pages):
        for name, address in pages:
            page.goto(site.url + address)
            page.evaluate("document.querySelectorAll('details.disclosure').forEach((box) => (box.open = true))")
            faults[name] = faults_of(page)

    walk(public)
    site.sign_in(page, owner)
    walk(signed_in)

    assert {"account_login", "agent-edit", "tool-edit", "call-overview", "conversation-detail"} <= set(faults)
    assert {name: found for name, found in faults.items() if found} == {}


def test_pages_that_only_a_submission_shows(ids, page, site, workspace, owner):
    site.sign_in(page, owner)

    page.goto(site.url + url(workspace, "tool-create"))
    for label in ("Agregar header", "Agregar parámetro"):
        page.get_by_role("button", name=label, exact=True).click()
        page.keyboard.type("año")
    page.get_by_role("button", name="Crear Herramienta").click()
    expect(page.get_by_text("Escribe la URL.")).to_be_visible()
    assert faults_of(page) == []

    page.goto(site.url + url(workspace, "tool-test", ids["tool"]))
    page.get_by_label("Argumentos").fill('{"numero": "1042"}')
    page.get_by_role("button", name="Probar").click()
    expect(page.locator(".exchange")).to_be_visible()
    assert faults_of(page) == []

    page.goto(site.url + url(workspace, "api-key-list"))
    page.get_by_label("Nombre").fill("Canal nuevo")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Conecta un cliente MCP")).to_be_visible()
    assert faults_of(page) == []

    page.goto(site.url + url(workspace, "tool-import"))
    page.locator("textarea").fill(
        '{"openapi": "3.0.0", "servers": [{"url": "https://api.example.com"}], "paths": {"/pedidos": {"get": {}}}}'
    )
    page.locator("form button.button-primary").click()
    expect(page.get_by_role("button", name="Crear herramientas")).to_be_visible()
    assert faults_of(page) == []
