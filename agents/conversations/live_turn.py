"""Running the engine for a real conversation: its model, its endpoints and its stored history."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import InterfaceError, OperationalError
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.contact_data import shown_contact_data
from agents.conversations import engine, turn_state
from agents.conversations.confirmations import Agreement, HeldCall, question_about, store_question
from agents.conversations.handover import call_for_person, fail_and_apologise
from agents.conversations.memory import recall
from agents.conversations.models import Step, Turn
from agents.conversations.rounds import (
    Logged,
    call_context,
    end_open_calls,
    logged_results,
    new_calls,
    results_of,
    run_round,
)
from agents.functions import kind_of, load_functions, spec_of
from agents.limits import MAX_LOADED_TOOLS, MAX_TURN_TIME
from agents.model_access import choose_fallback, choose_model, model_label
from agents.models import STANDARD_HANDOFF, Agent, split_model
from agents.providers import Answer, Entry, FunctionCall, Prompt, ProviderError, RequestReport, ask
from agents.providers.repair import CallIds
from agents.transfer import TRANSFER, reason_in
from agents.usage.budgets import refuse_past_limit
from agents.usage.services import request_record
from tools.calls.call import Function
from tools.models import Outcome, ToolCall
from workspaces.background.database import release_connection
from workspaces.scoping import locked
from workspaces.text import storable

logger = logging.getLogger(__name__)

# The rest is kept for the model's reply, so that slow endpoints do not leave the customer without one.
_SHARE_OF_TIME_FOR_CALLS = 0.9
# A call that a crash left with one of these was never sent, or only read. A write that may have left is `unknown`.
_SAFE_TO_REPEAT = (Outcome.EXPIRED, Outcome.INTERNAL_ERROR)
MAY_BE_DONE = (Outcome.SUCCESS, Outcome.FILTER_ERROR, Outcome.UNKNOWN)
# Meta asks this of automated replies.
_METAS_RULES = (
    "Keep to this business's topics. In your first reply, after a long gap, and when you follow a person from the "
    "team, say briefly that you are an automated assistant, and how to reach a person if you know a way."
)


def answer_turn(turn: Turn) -> None:
    """Take a claimed turn to its end. It comes with its workspace, conversation, agent and contact."""
    agent = turn.conversation.agent
    try:
        if agent is None or agent.workspace_id != turn.workspace_id:
            raise ProviderError("agent_gone", _("El agente de esta conversación ya no está aquí."))
        live = _LiveTurn(turn, agent)
        engine.run(
            model=live.ask,
            prompt=prompt_for(agent, turn.conversation.channel_kind),
            contact_data=shown_contact_data(agent, turn.conversation.contact),
            functions=live,
            history=recall(turn),
            done=live.first_steps(),
            clock=partial(timezone.localtime, timezone=turn.workspace.zone),
            calls_until=live.context.deadline,
            recorder=live,
        )
    except turn_state.TurnLost:
        logger.warning("Turn %s was ended, deleted or given to another worker while it ran.", turn.pk)
    except ProviderError as error:
        fail_and_apologise(turn, error.code, error.message)
    except (OperationalError, InterfaceError):
        logger.warning("Turn %s lost the database. It is resumed once its lease runs out.", turn.pk)
    except Exception:
        logger.exception("Turn %s failed unexpectedly.", turn.pk)
        release_connection()
        fail_and_apologise(turn, "internal_error", _("Un error interno interrumpió la respuesta. Escribe de nuevo."))


def functions_for_turn(agent: Agent) -> dict[str, Function]:
    if len(functions := load_functions(agent)) > MAX_LOADED_TOOLS:
        message = _("El agente tiene más de %(limit)s herramientas activas. Desactiva algunas.")
        raise ProviderError("too_many_tools", message % {"limit": MAX_LOADED_TOOLS})
    return functions


def prompt_for(agent: Agent, channel_kind: str) -> str:
    is_on_meta = channel_kind in ("whatsapp", "instagram")
    return f"{agent.prompt}\n\n{_METAS_RULES}".strip() if is_on_meta else agent.prompt


class _LiveTurn:
    """The engine's model, functions and recorder, and the watcher of the model's requests."""

    def __init__(self, turn: Turn, agent: Agent) -> None:
        self._turn, self._agent, self._size = turn, agent, turn.size
        self._deadline = time.monotonic() + MAX_TURN_TIME.total_seconds()
        self.context = call_context(turn, deadline=timezone.now() + MAX_TURN_TIME * _SHARE_OF_TIME_FOR_CALLS)
        self._choice, self._fallback = choose_model(agent.model), choose_fallback(agent.fallback_model)
        # A turn that has begun is finished, so that no customer is left halfway through a booking.
        if not turn.resumes:
            self._keep_to_limits()
        self._functions = functions_for_turn(agent)
        self.specs = [spec_of(function) for function in self._functions.values()]
        self._steps: list[Step] = []
        self._logged: dict[str, Logged] = {}
        self._agreement = Agreement.of(turn)
        self._held: dict[ToolCall, HeldCall] = {}

    def _keep_to_limits(self) -> None:
        refuse_past_limit(self._turn.workspace, self._choice)
        if self._fallback and self._choice.own_key and not self._fallback.own_key:
            try:
                refuse_past_limit(self._turn.workspace, self._fallback)
            except ProviderError:
                self._fallback = None

    def first_steps(self) -> list[Entry]:
        """What comes before the model is asked: the steps that a lost worker took, or the calls just confirmed."""
        if self._turn.resumes:
            self._resume()
        if self._agreement and not self._steps:
            self._send_agreed(self._agreement)
        return [entry for step in self._steps for entry in (step.as_answer(), *results_of(step, self._logged))]

    def _resume(self) -> None:
        """Calls that the lost worker left unsent, and reads that it cut short, are run now."""
        self._steps = list(self._turn.steps.all())
        self._logged, self._size = logged_results(self._steps), turn_state.stored_size(self._turn)
        last_calls = self._steps[-1].calls if self._steps and self.may_be_called else []
        # One yes is good for one request, even a GET.
        repeatable = (Outcome.EXPIRED,) if self._agreement and len(self._steps) == 1 else _SAFE_TO_REPEAT
        if unfinished := [asked for asked in last_calls if self._logged[asked["logId"]].outcome in repeatable]:
            for asked in unfinished:
                asked["logId"] = str(uuid4())
            turn_state.record_step(self._turn, self._steps[-1])
            self._run(self._steps[-1])

    def _send_agreed(self, agreement: Agreement) -> None:
        ids, origin = CallIds(()), {"confirmationId": str(agreement.confirmation.pk)}
        calls = new_calls([FunctionCall(ids.claim(), c.name, c.arguments) for c in agreement.calls], self._functions)
        step = self._add_step(1, Answer(""), calls=[asked | origin for asked in calls])
        turn_state.record_step(self._turn, step, size=self._size)
        self._run(step)

    def ask(self, prompt: Prompt) -> Answer:
        release_connection()
        prompt = replace(prompt, cache_key=str(self._turn.conversation_id))
        return ask(self._choice, prompt, deadline=self._deadline, fallback=self._fallback, watcher=self)

    def requested(self, report: RequestReport) -> None:
        turn = self._turn
        origin = {"agent_id": self._agent.pk, "turn_id": turn.pk, "is_test": turn.conversation.is_test}
        origin["step"] = len(self._steps) + 1
        request_record(workspace_id=turn.workspace_id, report=report, zone=turn.workspace.zone, **origin)
        if report.error_code:
            # Another request may follow at once.
            release_connection()

    def waiting(self, seconds: float) -> None:
        turn_state.update(self._turn, is_retrying=True)
        release_connection()

    @property
    def may_be_called(self) -> bool:
        """A resumed turn that may have written something only replies."""
        return not (self._turn.resumes and any(each.outcome == Outcome.UNKNOWN for each in self._logged.values()))

    @property
    def end_turn(self) -> bool:
        return bool(self._held) or self._transfer() is not None

    def run(self, position: int, calls: Sequence[FunctionCall]) -> list[Entry]:
        self._run(step := self._steps[position - 1])
        return results_of(step, self._logged)

    def record_step(self, position: int, answer: Answer) -> None:
        step = self._add_step(
            position, answer, text=storable(answer.text), calls=new_calls(answer.calls, self._functions)
        )
        turn_state.record_step(self._turn, step, **self._progress(step))

    def record_reply(self, position: int, answer: Answer) -> None:
        step = self._add_step(position, answer, is_last=True)
        self._size += len(answer.text)
        turn_state.finish(self._turn, step, storable(answer.text), **self._progress(step))

    def record_ending(self, position: int) -> None:
        held, transfer = list(self._held.values()), self._transfer()

        def also() -> None:
            if transfer:
                end_open_calls(self._turn)
                call_for_person(locked(self._turn.conversation), reason_in(transfer["arguments"]))
            else:
                store_question(self._turn, held, list(self._held))

        text = (self._agent.handoff_message or str(STANDARD_HANDOFF)) if transfer else question_about(held)
        step = self._add_step(position, Answer(text, model=self._steps[-1].model), is_last=True)
        self._size += len(text)
        turn_state.finish(self._turn, step, text, also=also, **self._progress(step))

    def _transfer(self) -> dict[str, Any] | None:
        """The last step's call to `transfer_to_human`, unless a stored tool has that name."""
        for asked in self._steps[-1].calls if self._steps else []:
            is_transfer = asked["name"] == TRANSFER and asked["toolId"] is None
            if is_transfer and self._logged[asked["logId"]].outcome == Outcome.SUCCESS:
                return asked
        return None

    def _run(self, step: Step) -> None:
        # Loaded again, so that a tool switched off while the model was thinking sends nothing.
        kinds = {kind_of(self._functions[asked["name"]]) for asked in step.calls if asked["name"] in self._functions}
        current = {name: each for name, each in load_functions(self._agent, kinds).items() if name in self._functions}
        agreement = self._agreement if step.position == 1 else None
        results, self._held = run_round(
            step, current, self.context, skip=self._logged, agreement=agreement, already_sent=self._sent_as_agreed()
        )
        self._size += sum(len(result.text) for result in results.values())
        self._logged |= results

    def _sent_as_agreed(self) -> set[tuple[str, str]]:
        """A model that sees the customer's yes may well make the call again. They must not be asked a second time."""
        if not self._agreement:
            return set()
        results = [self._logged.get(asked["logId"]) for asked in self._steps[0].calls]
        pairs = zip(self._agreement.calls, results, strict=True)
        return {call.key for call, result in pairs if result and result.outcome in MAY_BE_DONE}

    def _add_step(self, position: int, answer: Answer, **values: Any) -> Step:
        values |= {"position": position, "model": answer.model, "kept": answer.kept}
        self._steps.append(step := Step(workspace_id=self._turn.workspace_id, turn=self._turn, **values))
        self._size += step.size
        return step

    def _progress(self, step: Step) -> dict[str, Any]:
        label = model_label(*split_model(step.model))
        return {"size": self._size, "model": label, "agent_version": self._agent.version}
