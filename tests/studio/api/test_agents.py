from tests.support.api_client import ApiClient, make_key, refusals
from tests.support.builders import make_agent, make_tool

URL = "https://api.example.com/pedidos"


def test_diagnostics_name_the_function_only_when_there_is_one(api, workspace):
    agent = make_agent(workspace, prompt="Llama a consultar_pedidos.", model="openai:gpt")
    make_tool(workspace, URL, agent=agent)

    problems = {each["code"]: each for each in api.get(f"agents/{agent.pk}/diagnostics/").json()["problems"]}

    assert "functionName" not in problems["no_model"]
    misspelt = problems["unknown_function"]
    assert (misspelt["functionName"], misspelt["suggestion"]) == ("consultar_pedidos", "consultar_pedido")


def test_moving_takes_a_read_write_key_of_the_target(api, workspace, other_workspace):
    agent = make_agent(workspace)
    make_tool(workspace, URL, agent=agent, headers={"X-Key": "token-guardado"})
    address, target = f"agents/{agent.pk}/move/", ApiClient(make_key(other_workspace))
    lost = [{"functionName": "consultar_pedido", "name": "Consultar pedido", "isNative": False}]

    assert api.get(address).json() == {"lostTools": lost, "lostChannels": [], "lostTests": 0}
    wrong = {"not_found": "x", "same_workspace": api.key, "not_admin": make_key(other_workspace, can_write=False)}
    for code, key in wrong.items():
        assert refusals(api.post(address, {"targetKey": key})) == {("targetKey", code)}
    moved = api.post(address, {"targetKey": target.key, "recreateTools": True}).json()

    assert (moved["workspaceId"], moved["lostTools"]) == (str(other_workspace.pk), lost)
    assert api.get(f"agents/{agent.pk}/").status_code == 404
    [copy] = target.get(f"agents/{agent.pk}/tools/").json()["tools"]
    assert not copy["enabled"]
    assert not copy["settings"].get("headers")


def test_an_agent_can_name_a_second_model_but_not_the_simulator(api):
    agent = api.post("agents/", {"name": "Ventas", "fallbackModel": "Anthropic:claude-haiku-5-5"}).json()
    address = f"agents/{agent['id']}/"

    assert api.patch(address, {"prompt": "Otro"}).json()["fallbackModel"] == "anthropic:claude-haiku-5-5"
    for model, code in {"simulator": "invalid", "otro:x": "invalid", "openai": "required"}.items():
        assert refusals(api.patch(address, {"fallbackModel": model})) == {("fallbackModel", code)}
    assert api.patch(address, {"fallbackModel": ""}).json()["fallbackModel"] == ""
