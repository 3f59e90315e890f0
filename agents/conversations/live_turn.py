"""Answering one claimed turn: ask the model, run its calls, and ask again."""

import logging
import time
import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.memory import recall, without_older_half
from agents.conversations.models import Turn
from agents.conversations.rounds import call_context, run_round
from agents.functions import load_functions, reload_functions, spec_of
from agents.limits import MAX_LOADED_TOOLS, MAX_TOOL_ROUNDS, MAX_TURN_TIME
from agents.model_access import choose_model, model_label
from agents.models import Agent
from agents.providers import Answer, Entry, ModelChoice, Prompt, ProviderError, ask
from tools.calls.call import Function
from workspaces.background.database import release_connection
from workspaces.models import Workspace
from workspaces.text import storable

logger = logging.getLogger(__name__)

# The rest is kept for the model's reply, so that slow endpoints do not leave the customer without one.
_SHARE_OF_TIME_FOR_CALLS = 0.9


def answer_turn(turn: Turn) -> None:
    """End the turn as done or failed. `turn` comes with its workspace, conversation, agent and contact."""
    agent = turn.conversation.agent
    try:
        if agent is None or agent.workspace_id != turn.workspace_id:
            raise ProviderError("agent_gone", _("El agente de esta conversación ya no está aquí."))
        _converse(turn, agent)
    except turn_state.TurnLost:
        logger.warning("Turn %s was ended or deleted elsewhere while it ran.", turn.pk)
    except ProviderError as error:
        turn_state.fail(turn, error.code, error.message)
    except Exception:
        logger.exception("Turn %s failed unexpectedly.", turn.pk)
        release_connection()
        turn_state.fail(turn, "internal_error", _("Un error interno interrumpió la respuesta. Escribe de nuevo."))


def _converse(turn: Turn, agent: Agent) -> None:
    deadline = time.monotonic() + MAX_TURN_TIME.total_seconds()
    context = call_context(turn, deadline=timezone.now() + MAX_TURN_TIME * _SHARE_OF_TIME_FOR_CALLS)
    choice = choose_model(agent.model)
    label = model_label(choice.provider, choice.model)
    # Fixed for the whole turn: some models tie their reasoning to the exact instructions and tools.
    functions = load_functions(agent)
    if len(functions) > MAX_LOADED_TOOLS:
        message = _("El agente tiene más de %(limit)s herramientas activas. Desactiva algunas.")
        raise ProviderError("too_many_tools", message % {"limit": MAX_LOADED_TOOLS})
    system, specs = _instructions(agent, turn.workspace), [spec_of(function) for function in functions.values()]
    entries, size = recall(turn), turn.size

    for position in range(1, MAX_TOOL_ROUNDS + 2):
        allow_calls = position <= MAX_TOOL_ROUNDS and timezone.now() < context.deadline
        release_connection()
        prompt = Prompt(system, entries, specs, allow_calls)
        if position == 1:
            answer, entries = _first_answer(choice, prompt, deadline)
        else:
            answer = ask(choice, prompt, deadline=deadline)
        if not (answer.calls and allow_calls):
            break
        log_ids = [uuid.uuid4() for _call in answer.calls]
        size += len(answer.text) + sum(len(call.arguments) for call in answer.calls)
        calls = _stored_calls(answer, log_ids, functions)
        turn_state.record_answer(
            turn, position=position, text=storable(answer.text), calls=calls, size=size, model=label
        )
        # Loaded again, so that a tool switched off while the model was thinking sends nothing.
        still_loaded = reload_functions(
            agent, [functions[call.name] for call in answer.calls if call.name in functions]
        )
        results = run_round(answer.calls, log_ids, still_loaded, context)
        size += sum(len(result.content) for result in results)
        entries = [*entries, answer, *results]

    # Some servers call tools even when calls are forbidden, and then say nothing.
    reply = storable(answer.text).strip() or _(
        "Lo siento, no pude completar tu solicitud. ¿Puedes intentarlo de nuevo?"
    )
    turn_state.finish(turn, position=position, reply=reply, size=size + len(reply), model=label)


def _first_answer(choice: ModelChoice, prompt: Prompt, deadline: float) -> tuple[Answer, list[Entry]]:
    """Also returns the entries that fit the model. Only now can they change, before any reasoning is tied to them."""
    entries = list(prompt.entries)
    while True:
        try:
            return ask(choice, replace(prompt, entries=entries), deadline=deadline), entries
        except ProviderError as error:
            if error.code != "context_too_long" or len(entries) == 1:
                raise
            entries = without_older_half(entries)


def _instructions(agent: Agent, workspace: Workspace) -> str:
    today = timezone.localdate(timezone=workspace.zone)
    return f"{agent.prompt}\n\nToday is {today:%A}, {today.isoformat()} (time zone {workspace.time_zone}).".strip()


def _stored_calls(answer: Answer, log_ids: list[uuid.UUID], functions: Mapping[str, Function]) -> list[dict[str, Any]]:
    tool_ids = {name: str(function.tool_id) for name, function in functions.items() if function.tool_id}
    return [
        {
            "id": storable(call.id),
            "name": storable(call.name),
            "arguments": storable(call.arguments),
            "toolId": tool_ids.get(call.name),
            "logId": str(log_id),
        }
        for call, log_id in zip(answer.calls, log_ids, strict=True)
    ]
