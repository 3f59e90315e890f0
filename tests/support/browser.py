"""The system's Chromium, driven by Playwright. STUDIO_TEST_CHROMIUM names it when it is not on PATH."""

import os

import pytest
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import find_program

TIMEOUT_MS = 20_000
_NAMES = ("chromium", "chromium-browser", "google-chrome", "Google Chrome")
_FOLDERS = ["/Applications/Google Chrome.app/Contents/MacOS"]
# Even without a window, Chromium would start processes to draw its own toolbar for every test.
_UNUSED_FEATURES = (
    "InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "WebUIOmniboxPopup,WebUIReloadButton"
)
_ARGUMENTS = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={_UNUSED_FEATURES}"]
_REPORT_CSP = """document.addEventListener("securitypolicyviolation", (event) =>
    console.error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`))"""


@pytest.fixture
def browser():
    """Ends with its test: Playwright's event loop counts as running, which `asyncio.run` in other tests refuses."""
    program = os.environ.get("STUDIO_TEST_CHROMIUM") or find_program(*_NAMES, folders=_FOLDERS)
    expect.set_options(timeout=TIMEOUT_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes that loop for a sign of async code, and gives it database connections of its own.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        chromium = playwright.chromium.launch(executable_path=program, args=_ARGUMENTS)
        yield chromium
        chromium.close()
        connections.close_all()


@pytest.fixture
def browser_errors():
    """Console errors, uncaught exceptions and CSP reports. A test that expects some, as from a 404, clears the list."""
    errors = []
    yield errors
    assert not errors, f"The browser reported errors: {errors}"


@pytest.fixture
def page(browser, browser_errors, request):
    # Set up first, so that the page stops polling before its server goes.
    if "site" in request.fixturenames:
        request.getfixturevalue("site")

    def on_console(message):
        url = message.location.get("url", "")
        if message.type == "error" and not url.endswith("/favicon.ico"):
            browser_errors.append(f"{message.text} ({url})")

    context = browser.new_context(locale="es-MX", viewport={"width": 1280, "height": 900})
    context.set_default_timeout(TIMEOUT_MS)
    context.add_init_script(_REPORT_CSP)
    context.on("console", on_console)
    context.on("weberror", lambda event: browser_errors.append(str(event.error)))
    yield context.new_page()
    context.close()
