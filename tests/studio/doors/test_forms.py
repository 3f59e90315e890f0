"""What every form gets from the shared mechanisms, checked on every route that takes one."""

from html import escape

import pytest
from django import forms
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.test import Client
from django.urls import get_resolver, reverse

from studio.web.shared.forms import Form
from tests.studio.doors.forms import posted_forms
from tests.studio.doors.looking import database_rows
from tests.studio.doors.walking import undone
from tests.support.pages import form_data, forms_in
from tests.support.people import PASSWORD

SECRETS = {"secret", "key", "access_token", "app_secret", "token"}


@pytest.fixture(autouse=True)
def _oauth(settings, store):
    settings.TIENDANUBE = store.settings(oauth=True)


def subclasses(base):
    return {each for child in base.__subclasses__() for each in (child, *subclasses(child))}


def without_bookkeeping(state):
    return {row for row in state if not row.startswith(("workspaces_sentform", "django_session"))}


def test_every_form_that_is_posted_extends_the_shared_one():
    assert get_resolver().url_patterns
    not_posted_by_members = ("studio.web.accounts.sign_in", "studio.web.calls.filters")
    ours = [each for each in subclasses(forms.Form) if each.__module__.startswith("studio.web.")]

    assert [each for each in ours if not issubclass(each, Form) and each.__module__ not in not_posted_by_members] == []


def test_a_form_sent_after_its_session_ended_comes_back_unsaved(ours, watch, owner):
    client, before = Client(enforce_csrf_checks=True), without_bookkeeping(watch.state())
    client.force_login(owner)
    for form in posted_forms(ours):
        opened = form.open(client)
        Session.objects.all().delete()

        sign_in = client.post(form.address, opened | form.typed, follow=True)
        assert "Tu sesión terminó" in sign_in.text, form.name
        stored = f"{list(database_rows()) if SECRETS & form.typed.keys() else ''} {cache._cache}"
        assert not any(form.typed[name] in stored for name in SECRETS & form.typed.keys()), form.name
        account = {"login": owner.email, "password": PASSWORD}
        page = client.post(reverse("account_login"), form_data(sign_in) | account, follow=True)

        assert page.status_code == 200, form.name
        assert "el último cambio no se guardó" in page.text, form.name
        if form.has_page:
            shown = [(name, each[name].replace("\r", "")) for each in forms_in(page, form.address) for name in each]
            for name in form.typed.keys() & opened.keys():
                is_back = form.typed[name] in page.text if name in SECRETS else (name, form.typed[name]) in shown
                assert is_back != (name in SECRETS), (form.name, name)
        cache.clear()
    assert without_bookkeeping(watch.state()) == before


def test_a_form_sent_twice_acts_once(ours, watch, studio):
    for form in (form for form in posted_forms(ours) if not form.inert):
        with undone():
            data = form.open(studio) | form.typed
            first = studio.post(form.address, data)
            after_the_first = without_bookkeeping(watch.state())
            second = studio.post(form.address, data, follow=True)

            assert first.status_code < 400, form.name
            assert without_bookkeeping(watch.state()) == after_the_first, form.name
            assert second.status_code == 200, form.name
            assert "no se repitió" in second.text or "ya se mostró" in second.text, form.name


def test_a_form_whose_row_is_gone_says_so_and_keeps_what_was_typed(ours, studio):
    missing = "00000000-0000-4000-8000-000000000000"
    rows = {value for name, value in ours.items() if len(value) == 36 and name != "workspace"}
    kept = set()
    for form in posted_forms(ours):
        for row in (row for row in rows if row in form.address.partition("?")[0]):
            address, data = form.address.replace(row, missing), form.open(studio) | form.typed

            page = studio.post(address, data, follow=True)
            in_place = studio.post(address, data, headers={"HX-Request": "true"})

            assert " ya no " in page.text, form.name
            assert "No encontramos esta página" not in page.text, form.name
            assert (in_place.status_code, in_place["Content-Type"][:10]) == (404, "text/plain"), form.name
            for name in form.typed.keys() & {"name", "first_name", "label", "text"}:
                assert escape(form.typed[name]) in page.text, form.name
                kept.add(form.name)
    assert kept >= {"agent-chat", "agent-edit", "contact-edit", "tool-create-for-agent", "tool-edit"}


def test_no_form_saves_over_a_change_that_its_author_has_not_seen(ours, studio):
    def values(form):
        """Less the gallery's count of copies, which edits nothing."""
        return {name: value for name, value in form.open(studio).items() if name in form.typed.keys() - {"copy"}}

    guarded = set()
    for form in (form for form in posted_forms(ours) if form.has_page and form.typed and not form.inert):
        with undone():
            left_open = form.open(studio)
            studio.post(form.address, left_open | {"form_ticket": ""} | form.typed)
            theirs = values(form)
            if theirs.items() <= left_open.items() and form.name != "model-settings":
                continue

            page = studio.post(form.address, left_open)

            assert values(form) == theirs, form.name
            merges = form.name.startswith(("contact-", "channel-"))
            assert "Esto cambió mientras tanto" in page.text or merges, form.name
            guarded.add(form.name)
    edit_pages = {form.name for form in posted_forms(ours) if form.name.endswith(("-edit", "-settings"))}
    assert guarded >= edit_pages | {"integration-booking"}
