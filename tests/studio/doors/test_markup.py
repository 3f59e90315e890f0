from django.utils.html import escape

from tests.studio.doors.looking import addresses, admin_addresses
from tests.support.populated import page_addresses
from tests.support.routes import routes

SCRIPT = "\"'><script>alert(1)</script>"


def test_a_script_in_names_responses_and_messages_is_text_on_every_page(fill, workspace, owner, studio, root):
    ids = fill(workspace, owner, SCRIPT)
    query = {"llamada": ids["call"], "conversacion": ids["test_chat"], "q": SCRIPT, "name": SCRIPT}
    pages = [(studio, address, params) for address in addresses("studio", ids) for params in ({}, query)]
    pages += [(root, address, {}) for address in admin_addresses()]

    texts = {(address, bool(params)): client.get(address, params).text for client, address, params in pages}

    assert [page for page, text in texts.items() if "<script>alert" in text] == []
    shown = {address for (address, _params), text in texts.items() if escape(SCRIPT) in text}
    own_pages = {address for name, address in page_addresses(ids, studio) if address.startswith("/w/")}
    assert len(own_pages) > 40
    assert own_pages <= shown
    by_name = {route.name: route for route in routes()}
    for name, said in {"call-detail": "ok", "conversation-detail": "1042", "delivery-detail": "va"}.items():
        assert f"{said} \\&quot;&#x27;&gt;&lt;script&gt;" in texts[by_name[name].address(ids), False]
