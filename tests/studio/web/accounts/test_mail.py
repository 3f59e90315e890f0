"""Invitations and reset links, from EMAIL_URL to a real SMTP server."""

import re
import threading
from contextlib import ExitStack

import pytest
import trustme
from django.test import Client
from django.urls import reverse

from studio.configuration import stores
from tests.support.endpoint import ca_file
from tests.support.mail_server import PASSWORD, MailServer
from tests.support.pages import url


@pytest.fixture
def mail_server(settings, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", ca_file())

    def start(password=PASSWORD, **options):
        server = servers.enter_context(MailServer(**options))
        monkeypatch.setenv("EMAIL_URL", server.url(password))
        for name, value in stores.mail(production=True).items():
            setattr(settings, name, value)
        return server

    with ExitStack() as servers:
        yield start


def ask_for_reset(email):
    page = Client().post(reverse("account_reset_password"), {"email": email}, follow=True)
    return page.redirect_chain, page.status_code, re.sub(r'"X-CSRFToken": "\w+"', "", page.text)


def finish_sending():
    for thread in threading.enumerate():
        if thread.name == "mail":
            thread.join()


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_both_links_arrive_and_work(mail_server, studio, workspace, owner, settings, scheme):
    server = mail_server(scheme=scheme)
    settings.DEFAULT_FROM_EMAIL = "Clínica Ñandú <avisos@example.com>"

    invited = studio.post(url(workspace, "member-list"), {"email": "nueva@example.com", "role": "viewer"})
    ask_for_reset(owner.email)
    finish_sending()

    assert "Le enviamos el enlace por correo" in invited.text
    assert [to for to, _message in server.messages] == [["nueva@example.com"], [owner.email]]
    invitation, reset = (message for _to, message in server.messages)
    assert reset["Subject"] == "[Puente Studio] Elige una contraseña nueva"
    assert reset["From"] == settings.DEFAULT_FROM_EMAIL
    for message, field in ((invitation, "password"), (reset, "password1")):
        link = re.search(r"http://\S+", message.get_content())[0]
        assert f'name="{field}"' in Client().get(link, follow=True).text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("refuse", "SMTPDataError 554"),
        ("drop", "SMTPServerDisconnected"),
        ("hang", "SMTPDataError 554"),
        ("wrong password", "SMTPAuthenticationError 535"),
        ("unknown authority", "SSLCertVerificationError"),
    ],
)
def test_a_failing_server_gives_every_address_the_same_page_and_logs_why(mail_server, owner, caplog, fault, cause):
    certificate = trustme.CA().issue_cert("127.0.0.1") if fault == "unknown authority" else None
    server = mail_server("equivocada" if fault == "wrong password" else PASSWORD, certificate=certificate)
    server.fault = fault

    with_account, without = ask_for_reset(owner.email), ask_for_reset("nadie@example.com")
    server.may_answer.set()
    finish_sending()

    assert with_account == without
    assert "Revisa tu correo" in with_account[2]
    [record] = [record for record in caplog.records if record.name.startswith("studio")]
    assert record.levelname == "ERROR"
    assert f"A password reset link was not e-mailed: {cause}." in record.getMessage()
    assert bool(server.passwords_seen) == (certificate is None)


def test_an_invitation_that_the_server_refuses_shows_its_link_instead(mail_server, studio, workspace):
    mail_server().fault = "refuse"

    page = studio.post(url(workspace, "member-list"), {"email": "nueva@example.com", "role": "viewer"}).text

    assert "No pudimos enviar el correo" in page
    assert "/invitacion/" in page
