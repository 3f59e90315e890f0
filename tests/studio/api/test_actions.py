from tests.support.api_client import refusals


def test_a_delivery_is_listed_and_sent_again_under_the_same_id(api, endpoint, worker):
    body = {"name": "Avisar", "codename": "firstName", "whenValue": "Eva", "url": endpoint.url("/avisos")}
    action = api.post("property-actions/", body | {"headers": {"X-Key": "clave-del-crm"}}).json()
    address = f"property-actions/{action['id']}/"
    assert api.patch(address, {"headers": action["headers"]}).json()["headers"] == {"X-Key": "********"}
    for name in ("Ana", "Eva"):
        api.post("contacts/", {"firstName": name})
    worker.drain()

    [delivery] = api.get(f"{address}deliveries/", status="delivered").json()["results"]
    assert api.post(f"deliveries/{delivery['id']}/resend/").status_code == 202
    worker.drain()

    sent = [(each.headers["webhook-id"], each.headers["X-Key"]) for each in endpoint.requests]
    assert sent == [(delivery["webhookId"], "clave-del-crm")] * 2
    detail = api.get(f"deliveries/{delivery['id']}/").json()
    assert [attempt["statusCode"] for attempt in detail["attempts"]] == [200, 200]
    assert detail["body"] == endpoint.requests[0].body.decode()
    api.patch(address, {"enabled": False})
    assert refusals(api.post(f"deliveries/{delivery['id']}/resend/")) == {(None, "disabled")}


def test_a_bad_action_names_each_field(api):
    refused = api.post("property-actions/", {"codename": "nada", "url": "http://crm.example.com"})
    assert {field for field, _code in refusals(refused)} == {"name", "codename", "url"}
