"""Connecting an account, and asking who a customer is."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from agents.channels.instagram.client import client
from agents.channels.instagram.tokens import first_renewal
from agents.channels.limits import PROFILE_TIMEOUT
from agents.channels.meta.credentials import checking, secrets_of, set_account, set_secrets
from agents.channels.models import Channel
from agents.channels.protocol import MaybeSent, NotSent, Sender
from tools.rules.basics import clean_boolean
from workspaces.validation import Problems, refusal

# An app has two secrets, and Meta does not say which one signs.
FIELDS: tuple[str, ...] = ("access_token", "app_secret", "meta_app_secret", "human_agent")

_SUBSCRIBED = ("messages", "messaging_postbacks", "messaging_seen", "message_reactions")


def configure(channel: Channel, changes: Mapping[str, Any], problems: Problems) -> None:
    """Meta is asked whenever a secret is given, even as its mask."""
    if "human_agent" in changes:
        with problems.at("human_agent"):
            channel.settings = channel.settings | {"humanAgent": clean_boolean(changes["human_agent"])}
    if channel.account_id and not changes.keys() - {"human_agent"}:
        return
    old_token = secrets_of(channel).get("access_token")
    set_secrets(channel, changes, problems, optional=["meta_app_secret"])
    if secrets_of(channel).get("access_token") != old_token:
        channel.settings = channel.settings | first_renewal()
    if not problems:
        with problems.at():
            _connect(channel)


def identify(channel: Channel, sender: Sender) -> Sender:
    try:
        profile = client(channel, PROFILE_TIMEOUT).get(sender.key, fields="name,username")
    except (NotSent, MaybeSent):
        return sender
    return replace(sender, name=profile["name"].text, username=profile["username"].text)


def _connect(channel: Channel) -> None:
    graph, not_an_account = client(channel), _("Este token no es de una cuenta profesional de Instagram.")
    with checking("access_token", not_an_account):
        account = graph.get("me", fields="user_id,username")
    # Webhooks name the account by `user_id`, and not by `id`.
    if not (user_id := account["user_id"].text):
        raise refusal("access_token", "rejected", not_an_account)
    set_account(channel, user_id, "access_token")
    with checking("access_token", _("Meta no dejó suscribir la app a los mensajes. Revisa los permisos del token.")):
        graph.post(user_id, "subscribed_apps", subscribed_fields=",".join(_SUBSCRIBED))
    channel.settings, channel.problem = channel.settings | {"username": account["username"].text}, ""
