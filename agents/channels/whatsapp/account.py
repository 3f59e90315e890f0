"""Connecting a number: checking what was pasted, and subscribing the app to its messages."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from agents.channels.meta.credentials import checking, clean_id, set_account, set_secrets
from agents.channels.meta.graph import Graph
from agents.channels.meta.reading import Node
from agents.channels.models import Channel
from agents.channels.protocol import Json
from agents.channels.whatsapp.client import client
from tools.rules.basics import clean_text
from workspaces.validation import Problems, refusal

FIELDS: tuple[str, ...] = ("phone_number_id", "business_account_id", "access_token", "app_secret", "pin")

_MAX_PAGES = 20


def configure(channel: Channel, changes: Mapping[str, Any], problems: Problems) -> None:
    """Meta is asked whenever one of these fields is given, even as it was."""
    if channel.account_id and not changes:
        return
    with problems.at("phone_number_id"):
        set_account(channel, clean_id(changes.get("phone_number_id", channel.account_id)), "phone_number_id")
    with problems.at("business_account_id"):
        business_id = clean_id(changes.get("business_account_id", channel.settings.get("businessAccountId")))
    with problems.at("pin"):
        pin = _clean_pin(changes.get("pin") or "")
    set_secrets(channel, changes, problems)
    if not problems:
        with problems.at():
            channel.settings, channel.problem = _connect(client(channel), channel.account_id, business_id, pin), ""


def listed(graph: Graph, *path: str, **query: str) -> Iterator[Node]:
    """The rows of every page. `paging.next` is an address, which the token is not sent to."""
    for _page in range(_MAX_PAGES):
        page = graph.get(*path, **query)
        yield from page["data"]
        if not (page["paging"]["next"] and (after := page["paging"]["cursors"]["after"].text)):
            return
        query["after"] = after


def _connect(graph: Graph, number_id: str, business_id: str, pin: str) -> Json:
    unknown_number = _("Meta no encuentra un número con este identificador, o el token no tiene acceso a él.")
    with checking("phone_number_id", unknown_number):
        number = graph.get(number_id)
    if not number["display_phone_number"]:
        raise refusal("phone_number_id", "rejected", unknown_number)
    with checking("business_account_id", _("Meta no encuentra esta cuenta, o el token no tiene acceso a ella.")):
        if not any(row["id"].text == number_id for row in listed(graph, business_id, "phone_numbers")):
            raise refusal("business_account_id", "rejected", _("El número no pertenece a esta cuenta."))
    if pin:
        with checking("pin", _("Meta no registró el número. Si ya tenía un PIN, escribe ese mismo.")):
            graph.post(number_id, "register", body={"messaging_product": "whatsapp", "pin": pin})
    with checking("access_token", _("Meta no dejó suscribir la app a los mensajes. Revisa los permisos del token.")):
        graph.post(business_id, "subscribed_apps")
    return {
        "businessAccountId": business_id,
        "displayPhoneNumber": number["display_phone_number"].text,
        "verifiedName": number["verified_name"].text,
    }


def _clean_pin(value: Any) -> str:
    if not re.fullmatch(r"([0-9]{6})?", pin := clean_text(value, 100)):
        raise ValidationError(_("El PIN tiene seis dígitos."), code="invalid")
    return pin
