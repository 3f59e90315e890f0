import re

from django.utils.html import escape

from tests.studio.doors.looking import addresses, admin_addresses
from tests.studio.doors.spanish import slips_in
from tests.support.populated import page_addresses
from tests.support.routes import routes

SCRIPT = "\"'><script>alert(1)</script>"


UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def reading_faults(html):
    """Bad Spanish, an id where a history should have a name, and a destructive button that asks nothing."""
    faults = slips_in(re.sub(r"<[^>]*>", " ", html))
    faults += filter(UUID.search, re.findall(r'<dl class="changes">.*?</dl>', html, re.DOTALL))
    if "<h1>¿" not in html:
        faults += [tag for tag in re.findall(r"<button[^>]*button-danger[^>]*>", html) if "hx-confirm" not in tag]
    return faults


def is_file(answer):
    """A browser saves a download and plays or shows media, and runs neither."""
    is_download = answer.get("Content-Disposition", "").startswith("attachment")
    return is_download or answer["Content-Type"].startswith(("audio/", "image/jpeg"))


def test_every_page_reads_well_and_shows_a_script_in_names_responses_and_messages_as_text(
    fill, workspace, owner, studio, root
):
    ids = fill(workspace, owner, SCRIPT)
    query = {"llamada": ids["call"], "conversacion": ids["test_chat"], "q": SCRIPT, "name": SCRIPT}
    pages = [(studio, address, params) for address in addresses("studio", ids) for params in ({}, query)]
    pages += [(root, address, {}) for address in admin_addresses()]

    answers = {(address, bool(params)): client.get(address, params) for client, address, params in pages}
    texts = {page: answer.text for page, answer in answers.items() if not is_file(answer)}

    assert [page for page, text in texts.items() if "<script>alert" in text] == []
    assert {page: faults for page, text in texts.items() if (faults := reading_faults(text))} == {}
    shown = {address for (address, _params), text in texts.items() if escape(SCRIPT) in text}
    own_pages = {address for name, address in page_addresses(ids, studio) if address.startswith("/w/")}
    assert len(own_pages) > 40
    assert own_pages <= shown
    by_name = {route.name: route for route in routes()}
    for name, said in {"call-detail": "ok", "conversation-detail": "1042", "delivery-detail": "va"}.items():
        assert f"{said} \\&quot;&#x27;&gt;&lt;script&gt;" in texts[by_name[name].address(ids), False]
