"""A connected store: its currency, language and domain, none of which its products carry."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.integrations.accounts import Account
from tools.integrations.exchange import Exchange, text_of
from tools.integrations.models import Connection
from tools.integrations.tiendanube.client import Client
from tools.integrations.tiendanube.products import in_language

_ID = re.compile(r"#?([0-9]{1,20})")


def clean_id(typed: str) -> str:
    if not (match := _ID.fullmatch(typed)):
        raise ValidationError(_("El ID de la tienda es un número, como 1234567."), code="invalid")
    return match[1]


def read_account(connection: Connection, exchange: Exchange) -> Account:
    client = Client(connection, exchange)
    account = client.store(_account)
    # Any token can read the store; this shows that it can read products too.
    client.products("", 1, bool)
    return account


def _account(store: Any) -> Account:
    language = store.get("main_language") or "es"
    domain = next(iter(store.get("domains") or []), store.get("original_domain"))
    details = {"currency": text_of(store["main_currency"]), "language": language, "domain": domain}
    return Account(in_language(store.get("name"), language), details)
