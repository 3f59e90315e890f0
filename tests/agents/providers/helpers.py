import json
import time

import pytest

from agents.providers import Answer, CustomerText, FunctionResult, FunctionSpec, ModelChoice, Prompt, ProviderError, ask

KEY = "sk-proj-Zq81LmXw47RtYb09VcKd"
ORDER = FunctionSpec(
    "consultar_pedido",
    "Busca un pedido por su número.",
    {"type": "object", "properties": {"numero": {"type": "string"}}, "required": ["numero"]},
)
HELLO = (CustomerText("Hola"),)


def choice_for(server, provider, key=KEY, model="modelo-1"):
    return ModelChoice(provider, model, key, getattr(server, f"{provider}_url"))


def ask_with(
    choice, entries=HELLO, functions=(ORDER,), system="Eres una tienda.", allow_calls=True, seconds=300, **options
):
    prompt = Prompt(system, entries, functions, allow_calls, cache_key="conversación-1")
    return ask(choice, prompt, deadline=time.monotonic() + seconds, **options)


def failure(choice, *arguments, **options):
    with pytest.raises(ProviderError) as caught:
        ask_with(choice, *arguments, **options)
    return caught.value


def error(message="", **fields):
    return {"error": {"message": message, **fields}}


def with_results(answer):
    return [answer, *(FunctionResult(call.id, "ok", is_error=False) for call in answer.calls)]


def stored(entries):
    """As a later turn, or a resumed one, gets them back."""
    return [
        Answer(each.text, each.calls, kept=json.loads(json.dumps(each.kept, sort_keys=True)))
        if isinstance(each, Answer)
        else each
        for each in entries
    ]


class Watching:
    def __init__(self):
        self.reports = []
        self.pauses = []

    def requested(self, report):
        self.reports.append(report)

    def waiting(self, seconds):
        self.pauses.append(seconds)
