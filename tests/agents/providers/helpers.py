import time

from agents.providers import CustomerText, FunctionSpec, ModelChoice, Prompt, ask

KEY = "sk-proj-Zq81LmXw47RtYb09VcKd"
ORDER = FunctionSpec(
    "consultar_pedido",
    "Busca un pedido por su número.",
    {"type": "object", "properties": {"numero": {"type": "string"}}, "required": ["numero"]},
)
HELLO = (CustomerText("Hola"),)


def choice_for(server, provider, key=KEY):
    return ModelChoice(provider, "modelo-1", key, getattr(server, f"{provider}_url"))


def ask_with(choice, entries=HELLO, functions=(ORDER,), system="Eres una tienda.", allow_calls=True, seconds=30):
    return ask(choice, Prompt(system, entries, functions, allow_calls), deadline=time.monotonic() + seconds)
