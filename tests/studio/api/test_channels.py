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
