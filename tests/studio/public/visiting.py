import secrets
import time
from uuid import uuid4

import jwt
from django.test import Client
from django.urls import reverse


class Visitor:
    """Asks what the chat's page asks."""

    def __init__(self, channel, *, token=None, address="203.0.113.7"):
        self.path = reverse("web-chat-messages", args=[channel.pk])
        self.headers = {"X-Visitor-Token": token} if token else {"X-Visitor": secrets.token_hex(32)}
        self.client = Client(enforce_csrf_checks=True, headers=self.headers, REMOTE_ADDR=address)

    def post(self, text="Hola", **body):
        return self.client.post(self.path, {"id": uuid4().hex, "text": text, **body}, "application/json")

    def read(self, **query):
        return self.client.get(self.path, query).json()

    def said(self):
        return [(message["author"], message["html"].strip()) for message in self.read()["messages"]]

    def watching(self):
        """The query of a page that is up to date."""
        news = self.read()
        return {"espera": news["conversation"], "desde": news["last"], "visto": news["stamp"]}


def signed(secret, **claims):
    claims = {"sub": "17", "exp": int(time.time()) + 600, **claims}
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, secret, "HS256")
