import re
import time
from uuid import uuid4

import jwt
import pytest
from django.urls import reverse

from agents.channels.web.visitors import web_chat_rotate_secret
from agents.conversations.models import Conversation
from tests.studio.public.visiting import Visitor, signed
from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_contact
from tests.support.pages import resubmit
from tests.support.stack import ROOT
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_update
from workspaces.contacts.sources import Source, SourceKind
from workspaces.scoping import in_workspace

EMAIL = "ana@example.com"


@pytest.fixture
def secret(channel):
    return web_chat_rotate_secret(channel=channel, actor=SYSTEM)


def contact_of(visitor):
    assert visitor.post().status_code == 202
    return Conversation.objects.get(pk=visitor.read()["conversation"]).contact


def test_the_documented_example_makes_the_visitor_their_contact_on_any_device(channel, workspace, monkeypatch):
    ana, api = make_contact(workspace, email=EMAIL), ApiClient(make_key(workspace))
    monkeypatch.setenv("PUENTE_CHAT_SECRET", api.post(f"channels/{channel.pk}/signing-secret/").json()["secret"])
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/channels.md").read_text(), re.DOTALL)
    exec(example, names := {})

    phone, laptop = (Visitor(channel, token=names["chat_token"](17, "Ana@Example.com", "Ana")) for _ in range(2))

    assert contact_of(phone) == ana
    assert laptop.said() == [("customer", "<p>Hola</p>")]


def test_studio_shows_the_secret_once_and_a_new_one_ends_the_old(studio, channel, workspace, secret):
    shown = resubmit(studio, reverse("channel-web-secret", args=[workspace.pk, channel.pk]))
    new = re.search(r"<code>([\w-]{43})</code>", shown.text)[1]

    assert [Visitor(channel, token=signed(each)).post().status_code for each in (secret, new)] == [401, 202]
    assert new not in studio.get(reverse("channel-web-edit", args=[workspace.pk, channel.pk])).text
    assert new not in ApiClient(make_key(workspace)).get(f"channels/{channel.pk}/").text


def test_a_contact_is_made_with_the_first_message_and_not_before(channel, secret):
    visitor = Visitor(channel, token=signed(secret, email=EMAIL, firstName="Ana"))
    visitor.read()
    assert not Contact.objects.exists()

    contact = contact_of(visitor)
    assert (contact.first_name, contact.email) == ("Ana", EMAIL)


def test_when_the_site_names_another_contact_the_earlier_conversation_is_out_of_reach(channel, secret, workspace):
    for contact in (make_contact(workspace), make_contact(workspace)):
        visitor = Visitor(channel, token=signed(secret, contactId=str(contact.pk)))
        assert visitor.said() == []
        assert contact_of(visitor) == contact


@pytest.mark.parametrize(
    ("source", "number", "keeps_it"),
    [("customer", "", False), ("tool", "", False), ("customer", "+525512345678", True)],
)
def test_typing_a_customers_e_mail_first_does_not_make_a_stranger_their_contact(
    channel, secret, source, number, keeps_it
):
    stranger, typed = contact_of(Visitor(channel)), {"email": EMAIL, "whatsapp_number": number}
    contact_update(contact=stranger, changes=typed, actor=SYSTEM, source=Source(SourceKind(source)))

    ana = contact_of(Visitor(channel, token=signed(secret, email=EMAIL)))

    assert ana != stranger
    assert Contact.objects.get(email=EMAIL) == (stranger if keeps_it else ana)


def test_nor_does_an_e_mail_that_a_tool_saved_for_another_of_the_sites_users(channel, secret):
    stranger = contact_of(Visitor(channel, token=signed(secret, sub="otro")))
    contact_update(contact=stranger, changes={"email": EMAIL}, actor=SYSTEM, source=Source(SourceKind.TOOL))

    ana = contact_of(Visitor(channel, token=signed(secret, email=EMAIL)))

    assert (ana != stranger, ana.email) == (True, EMAIL)


def test_a_token_that_is_not_right_opens_nothing(channel, secret, other_workspace):
    with in_workspace(other_workspace.pk):
        foreign = make_contact(other_workspace)
    now = int(time.time())
    wrong = [{"exp": now - 120}, {"exp": None}, {"exp": now * 1000}, {"exp": []}, {"sub": None}, {"sub": " "}]
    wrong += [{"sub": 17}, {"email": "ana"}, {"contactId": str(foreign.pk)}, {"contactId": str(uuid4())}]
    tokens = [signed(secret, **claims) for claims in wrong]
    tokens += [signed("otro" * 12), jwt.encode({"sub": "17", "exp": now + 60}, None, "none"), "a.b.c", "ñ"]

    assert [Visitor(channel, token=token).post().status_code for token in tokens] == [401] * len(tokens)
    assert not Contact.objects.exists()
