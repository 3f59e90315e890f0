import pytest

from agents.models import Agent, ProviderKey
from agents.services import agent_update
from tests.support.builders import make_agent, make_tool
from tests.support.model_server import call, fail, say
from tests.support.pages import form_data, resubmit, url
from tools.models import Tool

URL = "https://api.example.com/pedidos"


@pytest.mark.parametrize(
    ("provider", "model", "stored"),
    [("", "sobra", ""), ("simulator", "", "simulator"), ("compatible", " llama3.1:8b ", "compatible:llama3.1:8b")],
)
def test_creating_an_agent(studio, workspace, provider, model, stored):
    studio.post(
        url(workspace, "agent-create"), {"name": "Ventas", "prompt": "a\r\nb", "provider": provider, "model": model}
    )
    agent = Agent.objects.get()
    assert (agent.name, agent.prompt, agent.model) == ("Ventas", "a\nb", stored)


def test_a_second_model_is_saved_shown_in_the_history_and_restored(studio, workspace):
    agent = make_agent(workspace, model="own")
    address = url(workspace, "agent-edit", agent.pk)
    refused = studio.post(address, form_data(studio.get(address)) | {"fallback_provider": "openai"})
    assert set(refused.context["form"].errors) == {"fallback_model"}
    studio.post(address, form_data(refused) | {"fallback_model": "gpt-6-luna"})
    with_second = agent.history.first()
    assert (with_second.model, with_second.fallback_model) == ("own", "openai:gpt-6-luna")

    studio.post(address, form_data(studio.get(address)) | {"fallback_provider": ""})
    assert Agent.objects.get().fallback_model == ""
    assert "Modelo de respaldo" in studio.get(url(workspace, "agent-history", agent.pk)).text
    studio.post(url(workspace, "agent-restore", agent.pk, with_second.history_id))
    assert Agent.objects.get().fallback_model == "openai:gpt-6-luna"


def test_a_refused_agent_keeps_its_prompt(studio, workspace):
    response = studio.post(url(workspace, "agent-create"), {"prompt": "Un prompt largo", "provider": "openai"})
    assert set(response.context["form"].errors) == {"name", "model"}
    assert form_data(response)["prompt"] == "Un prompt largo"


def test_a_prompt_changed_meanwhile_is_not_overwritten_silently(studio, workspace, actor):
    agent = make_agent(workspace)
    address = url(workspace, "agent-edit", agent.pk)
    opened = form_data(studio.get(address))
    agent_update(agent=agent, changes={"prompt": "Versión ajena"}, actor=actor)

    refused = studio.post(address, opened | {"prompt": "Mi versión"})

    assert Agent.objects.get().prompt == "Versión ajena"
    assert "pruebas, por API" in refused.text
    studio.post(address, form_data(refused))
    assert Agent.objects.get().prompt == "Mi versión"


def test_unlinking_and_deleting_an_agent_keep_the_tool(studio, workspace):
    first, second = make_agent(workspace), make_agent(workspace)
    tool = make_tool(workspace, URL, agent=first)
    studio.post(url(workspace, "agent-tool-link", second.pk), {"tool": tool.pk})

    studio.post(url(workspace, "agent-tool-unlink", first.pk, tool.pk))
    assert [link.agent for link in tool.links.all()] == [second]
    studio.post(url(workspace, "agent-delete", second.pk))
    assert list(Agent.objects.all()) == [first]
    assert Tool.objects.get() == tool


def test_deleting_a_tool_first_names_the_agents_that_lose_it(studio, workspace):
    tool = make_tool(workspace, URL, agent=make_agent(workspace, name="Posventa"))
    address = url(workspace, "tool-delete", tool.pk)
    assert "dejarán de tenerla: Posventa" in studio.get(address).text
    studio.post(address)
    assert not Tool.objects.exists()


def test_a_provider_key_is_stored_encrypted_and_kept_by_its_mask(studio, workspace):
    address = url(workspace, "model-settings")
    studio.post(address, {"provider": "openai", "key": " sk-clave-propia\n"})
    studio.post(address, {"provider": "openai", "key": "********"})

    assert ProviderKey.objects.get().key.reveal() == "sk-clave-propia"
    assert "sk-clave-propia" not in studio.get(address).text
    studio.post(url(workspace, "model-remove", "openai"))
    assert not ProviderKey.objects.exists()


def _calls_the_probe(request):
    return call(request.function_names[0], {})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (_calls_the_probe, "Conexión correcta"),
        (say("Hola"), "no llamó a la herramienta"),
        (fail(401), "no aceptó la clave"),
    ],
)
def test_probar_conexion_checks_that_the_model_calls_a_tool(studio, workspace, model_server, step, message):
    model_server.script(step)
    typed = {"provider": "compatible", "key": "clave-sin-guardar", "model": "llama3"}

    assert message in studio.post(url(workspace, "model-check"), typed).text
    assert model_server.requests[0].headers["Authorization"] == "Bearer clave-sin-guardar"
    assert not ProviderKey.objects.exists()


def test_saving_an_untouched_agent_adds_no_history(studio, workspace):
    agent = make_agent(workspace, prompt="Dos\nlíneas", model="anthropic:claude-sonnet-5-6")
    assert resubmit(studio, url(workspace, "agent-edit", agent.pk)).status_code == 302
    assert agent.history.count() == 1
