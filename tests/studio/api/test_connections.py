from tests.support.api_client import refusals
from tests.support.gohighlevel_server import DENTAL, LOCATION
from tests.support.tiendanube_server import STORE


def test_gohighlevel_is_connected_then_given_calendars_and_allowed_to_book(api, ghl):
    body = {"provider": "gohighlevel_booking", "locationId": LOCATION, "accessToken": ghl.TOKEN}
    made = api.post("connections/", body).json()
    address = f"connections/{made['id']}/"

    assert (made["state"], made["pendingStep"], made["locationId"]) == ("pending", "choose_calendars", LOCATION)
    assert {"id": DENTAL, "name": "Odontología"} in made["calendars"]
    assert refusals(api.patch(address, {"allowChatBooking": True})) == {("calendarIds", "required")}
    assert refusals(api.patch(address, {"calendarIds": ["otro"]})) == {("calendarIds", "not_found")}
    ready = api.patch(address, {"calendarIds": [DENTAL], "allowChatBooking": True}).json()
    assert (ready["state"], len(ready["functionNames"])) == ("connected", 4)
    assert api.get("connections/").json()["results"] == [ready]

    ghl.calendars[DENTAL]["name"] = "Dentista"
    assert {"id": DENTAL, "name": "Dentista"} in api.post(f"{address}test/").json()["calendars"]
    ghl.uninstall()
    assert refusals(api.post(f"{address}test/")) == {(None, "token_rejected")}
    assert api.get(address).json()["state"] == "needs_reconnect"
    assert api.delete(address).status_code == 204
    assert api.ids("connections/") == []


def test_a_token_is_kept_only_if_the_service_accepts_it(api, store):
    body = {"provider": "tiendanube", "storeId": STORE, "accessToken": store.TOKEN}

    assert refusals(api.post("connections/", body | {"accessToken": "otro"})) == {("accessToken", "token_rejected")}
    assert refusals(api.post("connections/", body | {"locationId": "a"})) == {("locationId", "unknown")}
    assert api.ids("connections/") == []
    made = api.post("connections/", body)
    assert (made.status_code, made.json()["storeId"], made.json()["calendars"]) == (201, str(STORE), [])
