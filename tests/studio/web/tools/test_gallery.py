"""Each ready tool is added, saved again in Studio's form, and called against a strict stand-in of its service."""

import json

import pytest

from studio.web.shared.forms import is_secret
from tests.support import common_apis as apis
from tests.support.builders import make_agent, make_contact, run
from tests.support.pages import form_data, resubmit, url
from tools.gallery import recipes
from tools.models import Credential, Outcome, Tool, ToolCall

PHONE = "+5491155550100"
NOT_FOUND = '{"status":"error","error":"Endpoint returned 404: not found"}'
PAYMENT = {"title": "Seña", "price": "4500", "secret": apis.SECRET}


def page(workspace, recipe):
    return url(workspace, "tool-gallery-add", recipe)


@pytest.fixture
def ana(workspace):
    return make_contact(workspace, first_name="Ana", whatsapp_number=PHONE, email="Ana@example.com")


@pytest.fixture
def add(studio, workspace, endpoint, worker):
    def added(recipe, api, **typed):
        endpoint.handler = api
        answers = {"address": endpoint.url(""), "secret": apis.SECRET, **typed}
        response = resubmit(studio, page(workspace, recipe), **answers)
        assert response.status_code == 302, response.context["form"].errors
        tools = list(Tool.objects.order_by("created_at"))
        for tool in tools:
            assert resubmit(studio, url(workspace, "tool-edit", tool.pk)).status_code == 302
            assert Tool.objects.get(pk=tool.pk).version == tool.version
        return tools

    return added


def answer(call):
    assert call.outcome == Outcome.SUCCESS, call.response_text or call.result
    return json.loads(call.result)


@pytest.mark.parametrize("choice", recipes()["woocommerce"].questions["owner"].choices)
def test_woocommerce_shows_an_order_only_to_its_customer(add, ana, choice):
    [tool] = add("woocommerce", apis.WooCommerce(), username=apis.CLIENT, owner=choice)

    order = answer(run(tool, {"numero": "1042"}, ana))
    assert (order["status"], order["line_items"]) == ("processing", [{"name": "Yerba", "quantity": 1}])
    assert "billing" not in order
    assert [run(tool, {"numero": number}, ana).result for number in ("1043", "9")] == [NOT_FOUND] * 2


@pytest.mark.parametrize("choice", recipes()["shopify"].questions["owner"].choices)
def test_shopify_shows_an_order_only_to_its_customer_and_an_outage_is_a_failure(add, ana, choice):
    [tool] = add("shopify", shopify := apis.Shopify(), username=apis.CLIENT, owner=choice)

    [order] = answer(run(tool, {"numero": "1042"}, ana))["data"]["orders"]["nodes"]
    assert (order["name"], order["displayFulfillmentStatus"]) == ("#1042", "FULFILLED")
    assert [run(tool, {"numero": number}, ana).result for number in ("1043", "9")] == [NOT_FOUND] * 2
    assert run(tool, {"numero": "1 OR name:*"}, ana).outcome == Outcome.INVALID_ARGUMENTS
    shopify.is_throttled = True
    assert run(tool, {"numero": "1042"}, ana).outcome == Outcome.API_ERROR


def test_mercado_pago_charges_the_admins_price_whatever_the_model_sends(add):
    [tool] = add("mercado-pago", api := apis.MercadoPago(), title="Seña", price="$4.500,5")

    assert answer(run(tool, {"total_amount": "1.00"})) == {"checkout_url": "https://mpago.example.com/ORD01"}
    assert api.stored[0]["items"] == [{"title": "Seña", "quantity": 1, "unit_price": "4500.50"}]


def test_google_sheets_gets_a_row_with_a_service_accounts_token(add, ana, endpoint):
    google = apis.Google(endpoint.url("/token"))
    link = f"https://docs.google.com/spreadsheets/d/{apis.SHEET}/edit?gid=0#gid=0"
    [tool] = add("google-sheets", google, sheet=link, secret=google.key_file())

    assert answer(run(tool, {"nombre": "Ana", "detalle": "=1+1"}, ana)) == {"updates": {"updatedRows": 1}}
    assert [row[1:] for row in google.stored] == [["Ana", PHONE, "=1+1"]]


def test_airtable_gets_a_row_under_its_own_column_titles(add, ana):
    [tool] = add("airtable", api := apis.Airtable(), table="https://airtable.com/appDemo1/tblDemo1/viwX?blocks=hide")

    assert answer(run(tool, {"nombre": "Ana", "notas": "Dos tortas"}, ana)) == {"records": [{"id": "rec1"}]}
    assert api.stored == [{"Nombre": "Ana", "Teléfono": PHONE, "Notas": "Dos tortas"}]


def test_cal_com_offers_slots_and_books_one(add, workspace):
    slots, book = add("cal-com", api := apis.CalCom(), event_type="https://app.cal.com/event-types/12?tabName=setup")
    booking = {"nombre": "Ana", "correo": "ana@example.com"}

    assert list(answer(run(slots, {"desde": "2027-01-12", "hasta": "2027-01-13"}))["data"]) == ["2027-01-12"]
    assert run(book, booking | {"inicio": "2027-01-12T10:00:00"}).outcome == Outcome.INVALID_ARGUMENTS
    assert answer(run(book, booking | {"inicio": "2027-01-12T15:00:00Z"}))["data"]["status"] == "pending"
    assert [row["attendee"]["timeZone"] for row in api.stored] == [workspace.time_zone]


def test_telegram_gets_its_token_in_the_path_and_the_log_does_not(add):
    [tool] = add("telegram", api := apis.Telegram(), chat="-1001", secret=apis.BOT_TOKEN)

    assert answer(run(tool, {"mensaje": "Ana pide *ayuda_"})) == {"ok": True}
    assert api.stored == [{"chat_id": -1001, "text": "Ana pide *ayuda_"}]
    assert apis.BOT_TOKEN[7:] not in str(list(ToolCall.objects.values()))


def test_every_recipe_says_that_it_was_never_tried_live(studio, workspace):
    listed = studio.get(url(workspace, "tool-gallery")).text
    assert listed.count("Sin probar con una cuenta real") == len(recipes()) == 7
    for slug, recipe in recipes().items():
        assert f"Nunca se probó con una cuenta real de {recipe.service}" in studio.get(page(workspace, slug)).text


def test_two_open_pages_add_one_copy_and_a_second_copy_can_share_the_credential(studio, workspace):
    agent = make_agent(workspace)
    address = page(workspace, "mercado-pago") + f"?agente={agent.pk}"
    first, second = (form_data(studio.get(address)) | PAYMENT for _tab in range(2))

    studio.post(address, first)
    again = studio.post(address, second)
    assert "Ya se agregó" in again.text
    assert (Tool.objects.count(), Credential.objects.count()) == (1, 1)

    studio.post(address, form_data(again) | {"credential": Credential.objects.get().pk, "secret": ""})
    assert sorted(agent.links.values_list("tool__function_name", flat=True)) == [
        "crear_enlace_de_pago",
        "crear_enlace_de_pago_2",
    ]
    assert Credential.objects.get().tools.count() == 2


@pytest.mark.parametrize(
    ("recipe", "typed", "fields"),
    [
        ("mercado-pago", {"title": "{{secret}}", "price": "4.500", "secret": ""}, {"title", "price", "secret"}),
        ("mercado-pago", PAYMENT | {"price": "0"}, {"price"}),
        ("woocommerce", {"address": "http://localhost", "username": "ck", "secret": "cs"}, {"address"}),
        ("google-sheets", {"sheet": apis.SHEET, "secret": "{}"}, {"secret"}),
        ("airtable", {"table": "Pedidos", "secret": apis.SECRET}, {"table"}),
    ],
)
def test_a_mistake_stands_beside_its_field_and_nothing_is_created(studio, workspace, recipe, typed, fields):
    response = resubmit(studio, page(workspace, recipe), **typed)

    assert set(response.context["form"].errors) == fields
    assert form_data(response).items() >= typed.items()
    assert not Tool.objects.exists()
    assert not Credential.objects.exists()


@pytest.mark.parametrize("typed", ["mitienda.com", "https://MiTienda.com/", "https://mitienda.com/wp-admin/a.php?b=1"])
def test_a_shops_address_may_be_pasted_from_any_of_its_admin_pages(studio, workspace, typed):
    resubmit(studio, page(workspace, "woocommerce"), address=typed, username="ck_1", secret="cs_12345")
    assert Tool.objects.get().settings["endpointUrl"] == "https://mitienda.com/wp-json/wc/v3/orders/{numero}"


@pytest.mark.parametrize("recipe", recipes())
def test_a_recipes_secret_is_not_kept_through_a_sign_in(studio, workspace, recipe):
    assert is_secret(studio.get(page(workspace, recipe)).context["form"].fields["secret"])
