from tests.support.api_client import refusals
from tests.support.builders import make_agent


def test_a_channel_is_made_changed_listed_and_deleted(api, workspace):
    first, second = (str(make_agent(workspace, name=name).pk) for name in ("Ventas", "Soporte"))

    made = api.post("channels/", {"kind": "web", "agentId": first}).json()
    address = f"channels/{made['id']}/"
    changed = api.patch(address, {"agentId": second, "mergeSeconds": 0}).json()

    assert (made["kind"], made["agentId"], made["mergeSeconds"]) == ("web", first, 3)
    assert (changed["agentId"], changed["mergeSeconds"]) == (second, 0)
    assert (api.ids("channels/", agentId=first), api.ids("channels/", kind="web")) == ([], [made["id"]])
    assert api.get(f"agents/{second}/move/").json()["lostChannels"] == [{"id": made["id"], "kind": "web", "name": ""}]
    assert refusals(api.patch(address, {"kind": "whatsapp"})) == {("kind", "unknown")}
    assert refusals(api.patch(address, {"mergeSeconds": 31})) == {("mergeSeconds", "max_value")}
    assert (api.delete(address).status_code, api.get(address).status_code) == (204, 404)


def test_a_web_chat_comes_with_its_link_and_snippet(api, workspace, client):
    values = {"kind": "web", "agentId": str(make_agent(workspace).pk), "allowedOrigins": ["https://tienda.example"]}

    made = api.post("channels/", values).json()

    assert made["allowedOrigins"] == ["https://tienda.example"]
    assert made["snippet"] == f'<script src="{made["chatUrl"]}widget.js" async></script>'
    assert client.get(made["chatUrl"]).status_code == 200
    assert refusals(api.post("channels/", values | {"dailyLimit": 0})) == {("dailyLimit", "out_of_range")}
