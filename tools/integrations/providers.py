"""The services that can be connected. Each has a folder with the same modules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from django.conf import settings

from tools.integrations.accounts import Account, Authorization, Grant
from tools.integrations.exchange import Exchange
from tools.integrations.function import NativeFunction
from tools.integrations.gohighlevel import account as gohighlevel_account
from tools.integrations.gohighlevel import oauth as gohighlevel_oauth
from tools.integrations.gohighlevel import tools as gohighlevel_tools
from tools.integrations.models import Connection, Provider
from tools.integrations.tiendanube import account as tiendanube_account
from tools.integrations.tiendanube import oauth as tiendanube_oauth
from tools.integrations.tiendanube import tools as tiendanube_tools


@dataclass(frozen=True)
class Integration:
    setting: str
    id_field: str
    function_names: tuple[str, ...]
    functions: Callable[[Connection], list[NativeFunction]]
    clean_id: Callable[[str], str]
    read_account: Callable[[Connection, Exchange], Account]
    authorization_url: Callable[[str, str], str]
    redeem_code: Callable[[Authorization, float], Grant]

    @property
    def has_oauth(self) -> bool:
        app = getattr(settings, self.setting)
        return bool(app["CLIENT_ID"] and app["CLIENT_SECRET"])


INTEGRATIONS: Mapping[str, Integration] = {
    Provider.GOHIGHLEVEL: Integration(
        setting="GOHIGHLEVEL",
        id_field="location_id",
        function_names=gohighlevel_tools.FUNCTION_NAMES,
        functions=gohighlevel_tools.functions,
        clean_id=gohighlevel_account.clean_id,
        read_account=gohighlevel_account.read_account,
        authorization_url=gohighlevel_oauth.authorization_url,
        redeem_code=gohighlevel_oauth.redeem_code,
    ),
    Provider.TIENDANUBE: Integration(
        setting="TIENDANUBE",
        id_field="store_id",
        function_names=tiendanube_tools.FUNCTION_NAMES,
        functions=tiendanube_tools.functions,
        clean_id=tiendanube_account.clean_id,
        read_account=tiendanube_account.read_account,
        authorization_url=tiendanube_oauth.authorization_url,
        redeem_code=tiendanube_oauth.redeem_code,
    ),
}
