import asyncio

from django.http import HttpResponse
from django.urls import path
from playwright.sync_api import expect

from studio import urls
from workspaces.models import User

urlpatterns = [
    path("who/", lambda request: HttpResponse(f"<h1>{request.user}</h1>")),
    path("inline/", lambda request: HttpResponse("<script>document.title = 'ran'</script>")),
    *urls.urlpatterns,
]


def test_the_site_shares_the_database_and_settings(page, site, owner, settings):
    settings.ROOT_URLCONF = __name__
    site.sign_in(page, owner)
    page.goto(f"{site.url}/who/")
    expect(page.get_by_role("heading")).to_have_text(owner.email)
    assert User.objects.count() == 1


def test_a_csp_report_is_caught(page, site, settings, browser_errors):
    settings.ROOT_URLCONF = __name__
    page.goto(f"{site.url}/inline/")
    assert page.title() == ""
    assert browser_errors
    browser_errors.clear()


def test_the_browser_leaves_no_event_loop_running():
    assert asyncio.run(asyncio.sleep(0, "done")) == "done"
