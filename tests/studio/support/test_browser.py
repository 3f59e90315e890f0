from playwright.sync_api import expect

from tests.studio.support.pages import log_call
from tests.support.people import PASSWORD
from tools.models import Tool


def test_staff_go_from_a_workspace_to_a_failure_and_disable_its_tool(site, page, staff, workspace, tool):
    log_call(workspace, outcome="timeout", tool_id=tool.pk)
    page.goto(f"{site.url}/admin/")
    page.get_by_label("Correo electrónico").fill(staff.email)
    page.get_by_label("Contraseña", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Entrar").click()
    page.locator(".model-workspace th a").click()
    page.get_by_role("link", name=workspace.name).click()
    page.get_by_role("link", name=tool.function_name).click()
    page.get_by_role("link", name="Herramienta", exact=True).click()
    page.get_by_role("link", name=tool.name).click()

    page.get_by_label("Descripción").fill("corta")
    page.get_by_role("button", name="Guardar", exact=True).click()
    expect(page.locator(".field-description .errorlist")).to_contain_text("al menos 10 caracteres")
    page.get_by_role("button", name="Desactivar").click()
    expect(page.locator(".messagelist")).to_contain_text("«Desactivar»")
    assert not Tool.objects.get().enabled
