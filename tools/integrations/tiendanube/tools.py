"""The product search, as the model sees it."""

from typing import Any

from django.utils.translation import gettext as _

from tools.bounded_json import compact
from tools.calls.arguments import Arguments
from tools.calls.context import CallContext
from tools.calls.results import CallRefused
from tools.integrations.exchange import Exchange
from tools.integrations.function import Answer, NativeFunction
from tools.integrations.limits import MAX_PRODUCTS_SHOWN, MAX_QUERY_CHARS
from tools.integrations.models import Connection
from tools.integrations.tiendanube.client import Client, TooMuchData
from tools.integrations.tiendanube.products import summary
from tools.limits import MAX_RESULT_CHARS
from tools.models import Outcome

SEARCH = "search_tiendanube_products"
FUNCTION_NAMES = (SEARCH,)

_DESCRIPTION = (
    "Searches the store's published products, with current prices and stock. Call it before quoting either. "
    "'price' is what the customer pays, and 'listPrice' is the price before a discount. 'priceOnRequest' means that "
    "they must ask the store, not that it is free. Stock that is not tracked is available."
)
_PARAMETERS = {
    "query": {
        "type": "string",
        "maxLength": MAX_QUERY_CHARS,
        "description": "One or two words of the product's name, in the singular, or a tag or SKU. No size or colour.",
    },
    "variant": {
        "type": "string",
        "maxLength": MAX_QUERY_CHARS,
        "description": "A size, colour or other option that the customer wants. Matching variants come first.",
    },
}
_ROOM_FOR_PRODUCTS = MAX_RESULT_CHARS - 500


def functions(connection: Connection) -> list[NativeFunction]:
    return [NativeFunction(connection, SEARCH, _("Buscar productos"), _DESCRIPTION, _PARAMETERS, ["query"], _search)]


def _search(connection: Connection, arguments: Arguments, exchange: Exchange, context: CallContext) -> Answer:
    query, variant = " ".join(arguments["query"].split()), arguments.get("variant", "")
    try:
        products, total = Client(connection, exchange).products(
            query, MAX_PRODUCTS_SHOWN, lambda row: summary(row, connection.details, variant)
        )
    except TooMuchData:
        raise CallRefused(Outcome.HTTP_ERROR, "The matches are too large to read. Use a more exact query") from None
    while len(compact(products)) > _ROOM_FOR_PRODUCTS:
        products.pop()
    body: dict[str, Any] = {"currency": connection.details["currency"], "products": products}
    if not products:
        body["note"] = "No published product matches. Try one shorter word, or a synonym"
    elif total > len(products):
        body["note"] = f"These are {len(products)} of {total} matches. Use a more exact query to see others"
    return Answer(body)
