"""A real SMTP server on loopback, which takes mail only over TLS and with the right password."""

import asyncio
import email
import email.policy
import threading
from urllib.parse import quote

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from studio.configuration import stores
from tests.support.endpoint import authority, ca_file, server_context
from tests.support.processes import free_port

USER, PASSWORD = "avisos@example.com", "cl@ve:/#1 +%"


class MailServer:
    """`scheme` is that of EMAIL_URL: `smtp+tls` for STARTTLS, `smtp+ssl` for TLS from the first byte."""

    def __init__(self, scheme="smtp+tls", certificate=None):
        self.scheme, self.messages, self.passwords_seen = scheme, [], []
        # None, "refuse", "drop" or "hang".
        self.fault = None
        self.may_answer = threading.Event()
        context = server_context(certificate or authority().issue_cert("127.0.0.1"))
        if scheme == "smtp+tls":
            tls = {"tls_context": context, "require_starttls": True}
        else:
            # aiosmtpd counts only STARTTLS as TLS.
            tls = {"ssl_context": context, "auth_require_tls": False}
        self.port = free_port()
        self._controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            server_hostname="mail.test",
            ready_timeout=30,
            authenticator=self._check,
            **tls,
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self.may_answer.set()
        self._controller.stop()

    def url(self, password=PASSWORD):
        return f"{self.scheme}://{quote(USER, safe='')}:{quote(password, safe='')}@127.0.0.1:{self.port}"

    def _check(self, server, session, envelope, mechanism, login):
        self.passwords_seen.append(login.password.decode())
        return AuthResult(success=(login.login.decode(), login.password.decode()) == (USER, PASSWORD), handled=False)

    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        if self.fault == "hang":
            await asyncio.to_thread(self.may_answer.wait)
        if self.fault == "drop":
            server.transport.abort()
        if self.fault:
            return "554 5.7.1 Rejected"
        self.messages.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        return "250 OK"


@pytest.fixture
def mail_server(settings, monkeypatch):
    """The installation's, under a site URL."""
    monkeypatch.setenv("SSL_CERT_FILE", ca_file())
    settings.SITE_URL = "https://studio.example.com"
    with MailServer() as server:
        monkeypatch.setenv("EMAIL_URL", server.url())
        for name, value in stores.mail(production=True).items():
            setattr(settings, name, value)
        yield server
