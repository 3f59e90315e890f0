"""Running the engine for a real conversation: its model, its endpoints and its stored history."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import engine, turn_state
from agents.conversations.memory import recall
from agents.conversations.models import Step, Turn
from agents.conversations.rounds import call_context, new_calls, run_round
from agents.functions import load_functions, spec_of
from agents.limits import MAX_LOADED_TOOLS, MAX_TURN_TIME
from agents.model_access import choose_model, model_label
from agents.models import Agent
from agents.providers import Answer, FunctionCall, FunctionResult, Prompt, ProviderError, ask
from workspaces.background.database import release_connection
from workspaces.text import storable

logger = logging.getLogger(__name__)

# The rest is kept for the model's reply, so that slow endpoints do not leave the customer without one.
_SHARE_OF_TIME_FOR_CALLS = 0.9


def answer_turn(turn: Turn) -> None:
    """End a claimed turn as done or failed. It comes with its workspace, conversation, agent and contact."""
    agent = turn.conversation.agent
    try:
        if agent is None or agent.workspace_id != turn.workspace_id:
            raise ProviderError("agent_gone", _("El agente de esta conversación ya no está aquí."))
        live = _LiveTurn(turn, agent)
        engine.run(
            model=live.ask,
            prompt=agent.prompt,
            functions=live,
            history=recall(turn),
            clock=partial(timezone.localtime, timezone=turn.workspace.zone),
            calls_until=live.context.deadline,
            recorder=live,
        )
    except turn_state.TurnLost:
        logger.warning("Turn %s was ended or deleted elsewhere while it ran.", turn.pk)
    except ProviderError as error:
        turn_state.fail(turn, error.code, error.message)
    except Exception:
        logger.exception("Turn %s failed unexpectedly.", turn.pk)
        release_connection()
        turn_state.fail(turn, "internal_error", _("Un error interno interrumpió la respuesta. Escribe de nuevo."))


class _LiveTurn:
    """The engine's model, functions and recorder."""

    def __init__(self, turn: Turn, agent: Agent) -> None:
        self._turn, self._agent, self._size = turn, agent, turn.size
        self._deadline = time.monotonic() + MAX_TURN_TIME.total_seconds()
        self.context = call_context(turn, deadline=timezone.now() + MAX_TURN_TIME * _SHARE_OF_TIME_FOR_CALLS)
        self._choice = choose_model(agent.model)
        self._functions = load_functions(agent)
        if len(self._functions) > MAX_LOADED_TOOLS:
            message = _("El agente tiene más de %(limit)s herramientas activas. Desactiva algunas.")
            raise ProviderError("too_many_tools", message % {"limit": MAX_LOADED_TOOLS})
        self.specs = [spec_of(function) for function in self._functions.values()]
        self._steps: dict[int, Step] = {}

    def ask(self, prompt: Prompt) -> Answer:
        release_connection()
        return ask(self._choice, prompt, deadline=self._deadline)

    def record_step(self, position: int, answer: Answer) -> None:
        step = self._step(position, text=storable(answer.text), calls=new_calls(answer.calls, self._functions))
        self._size += len(answer.text) + sum(len(call.arguments) for call in answer.calls)
        turn_state.record_step(self._turn, step, **self._progress())

    def run(self, position: int, calls: Sequence[FunctionCall]) -> list[FunctionResult]:
        # Loaded again, so that a tool switched off while the model was thinking sends nothing.
        kinds = {type(self._functions[call.name]) for call in calls if call.name in self._functions}
        current = {name: each for name, each in load_functions(self._agent, kinds).items() if name in self._functions}
        results = run_round(calls, self._steps[position], current, self.context)
        self._size += sum(len(result.content) for result in results)
        return results

    def record_reply(self, position: int, answer: Answer) -> None:
        self._size += len(answer.text)
        turn_state.finish(self._turn, self._step(position, is_last=True), storable(answer.text), **self._progress())

    def _step(self, position: int, **values: Any) -> Step:
        model = f"{self._choice.provider}:{self._choice.model}"
        step = Step(workspace_id=self._turn.workspace_id, turn=self._turn, position=position, model=model, **values)
        self._steps[position] = step
        return step

    def _progress(self) -> dict[str, Any]:
        label = model_label(self._choice.provider, self._choice.model)
        return {"size": self._size, "model": label, "agent_version": self._agent.version}
