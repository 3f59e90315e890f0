import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from studio.api.reference import openapi_document
from tests.support.builders import make_agent


def test_the_document_is_valid_openapi(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "openapi.yaml")

    assert "/api/v1/tools/{id}/run/" in (tmp_path / "openapi.yaml").read_text()


def example(method, route):
    body = openapi_document()["paths"][f"/api/v1/{route}"][method]["requestBody"]
    return body["content"]["application/json"]["examples"]["Example"]["value"]


@pytest.mark.parametrize(
    "route", ["agents/", "tools/", "contacts/", "credentials/", "property-definitions/", "property-actions/"]
)
def test_the_references_examples_are_accepted(api, route):
    created = api.post(route, example("post", route))

    assert created.status_code == 201
    assert api.patch(f"{route}{created.json()['id']}/", example("patch", route + "{id}/")).status_code == 200


def test_the_reference_makes_a_request_under_the_sites_policy_with_no_outside_file(site, page, api, workspace):
    make_agent(workspace, name="Recepción")
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    response = page.goto(f"{site.url}/api/v1/docs/")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(api.key)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()
    page.get_by_text("List agents", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text("Recepción")
    assert "unsafe" not in response.headers["content-security-policy"]
    assert all(url.startswith((site.url, "data:")) for url in requested)
