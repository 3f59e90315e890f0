import pytest

from tests.support.endpoint import Reply
from tests.support.tiendanube_server import COST, variant
from tests.tools.integrations.calls import SEARCH, ask
from tools.integrations.status import connection_status
from tools.integrations.tiendanube import client

pytestmark = pytest.mark.usefixtures("shop")


def only_variant(query):
    [product] = ask(SEARCH, query=query).answer["products"]
    [shown] = product["variants"]
    return shown


def standing(workspace):
    status = connection_status(workspace=workspace, provider="tiendanube")
    return status.state, status.pending_step


def test_a_search_gives_prices_and_stock_of_published_products(store):
    record = ask(SEARCH, query="  remera ")

    assert record.answer == {
        "currency": "ARS",
        "products": [
            {
                "name": "Remera Luna",
                "link": "https://aurora.example.com/productos/remera-luna/",
                "variants": [
                    {"variant": "Talle M", "price": "19900.00", "listPrice": "25000.00", "available": True, "stock": 3},
                    {"variant": "Talle L", "price": "25000.00", "available": False, "stock": 0},
                ],
            }
        ],
    }
    assert store.received("list_products")[-1].query["published"] == "true"
    assert COST not in str(vars(record))
    assert store.TOKEN not in str(vars(record))
    assert record.request_headers["Authentication"] == record.request_headers["Authorization"] == "********"


def test_untracked_stock_is_not_sold_out_and_no_price_is_not_free():
    assert only_variant("tarjeta") == {"price": "25000.00", "available": True, "stock": "not tracked"}
    assert only_variant("mesa") == {"priceOnRequest": True, "available": True, "stock": 5}


def test_sparse_products_are_still_read(store):
    levels = [{"location_id": "a", "stock": 2}, {"location_id": "b", "stock": 4}]
    product = store.add_product("Bolso", variant(stock=None, inventory_levels=levels, promotional_price="0.00"))
    product["name"] = {"es": "", "pt": "Bolsa & Cia"}
    del product["canonical_url"]

    assert ask(SEARCH, query="bolsa & cia").answer["products"] == [
        {
            "name": "Bolsa & Cia",
            "link": "https://aurora.example.test/productos/bolso/",
            "variants": [{"price": "25000.00", "available": True, "stock": 6}],
        }
    ]


def test_only_the_404_for_no_matches_is_an_empty_result(store):
    empty = ask(SEARCH, query="zapato")
    store.fail("list_products", Reply({"code": 404, "message": "Not Found"}, 404))

    assert (empty.outcome, empty.answer["products"]) == ("success", [])
    assert ask(SEARCH, query="remera").answer["error"].startswith("Endpoint returned 404")


def test_a_large_catalogue_gives_a_short_list_and_any_variant_can_be_found(store):
    for number in range(12):
        store.add_product(f"Zapato {number}", *(variant(str(size)) for size in range(60)))

    answer = ask(SEARCH, query="zapato", variant=55).answer

    assert (len(answer["products"]), len(answer["products"][0]["variants"])) == (8, 25)
    assert answer["products"][0]["variants"][0]["variant"] == "Talle 55"
    assert "8 of 12" in answer["note"]


def test_an_oversized_answer_never_reaches_the_model(store):
    store.add_product("Enorme", variant(), description={"es": "x" * 1_100_000})

    record = ask(SEARCH, query="enorme")

    assert (record.outcome, record.response_body, record.sent) == ("http_error", "", True)
    assert "more exact query" in record.result


@pytest.mark.parametrize("arguments", [{}, {"query": "  "}, {"query": "x" * 201}, {"query": ["remera"]}])
def test_a_bad_query_sends_nothing(arguments):
    record = ask(SEARCH, **arguments)

    assert (record.outcome, record.sent) == ("invalid_arguments", False)


def test_401_asks_for_reconnecting(workspace, store):
    store.access_token = "issued-to-another-install"

    assert "must reconnect" in ask(SEARCH, query="remera").result
    assert standing(workspace) == ("needs_reconnect", "reconnect")


def test_402_keeps_the_token_until_the_bill_is_paid(workspace, store):
    store.unpaid = True
    assert (ask(SEARCH, query="remera").outcome, standing(workspace)) == ("credential_error", ("pending", "pay"))

    store.unpaid = False
    assert (ask(SEARCH, query="remera").outcome, standing(workspace)) == ("success", ("connected", None))


@pytest.mark.parametrize(("refusals", "outcome"), [(2, "success"), (3, "rate_limited")])
def test_429_is_tried_again_twice(workspace, store, monkeypatch, refusals, outcome):
    monkeypatch.setattr(client, "BUSY_PAUSES", (0, 0))
    store.fail("list_products", Reply({}, 429, {"x-rate-limit-reset": "20000"}), times=refusals)

    assert (ask(SEARCH, query="remera").outcome, standing(workspace)) == (outcome, ("connected", None))


def test_the_address_guard_applies(store, settings):
    settings.EGRESS_ALLOW = []
    store.endpoint.requests.clear()

    assert (ask(SEARCH, query="remera").outcome, store.endpoint.requests) == ("blocked", [])
