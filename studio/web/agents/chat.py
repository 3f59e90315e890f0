"""The test chat."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh, reswap, retarget

from agents.conversations.confirmations import Button
from agents.conversations.models import Confirmation, Conversation, Decision, Mode, Turn
from agents.conversations.services import conversation_start, conversation_update, message_post, turn_cancel
from agents.conversations.transcripts import TurnEntry, openings, transcript
from agents.diagnostics import diagnose
from agents.functions import load_functions, spec_of
from agents.model_access import effective_model, model_label, own_keys
from agents.models import SIMULATOR, Agent
from agents.providers import BLANK, simulator_command
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.contact_picker import ContactField, picker_context
from studio.web.shared.forms import Form, add_service_errors, query_id, submitted
from studio.web.shared.transcripts import shown_entries

SHOWN_ENTRIES = 30
SHOWN_CONVERSATIONS = 5


class MessageForm(Form):
    text = forms.CharField(required=False)
    contact = ContactField()
    # chat.js sends the same one when a message is retried.
    message_id = forms.CharField(required=False, widget=forms.HiddenInput)


def progress_of(entry: TurnEntry) -> str:
    """Changes whenever there is something new to show, so that polling leaves an unchanged turn alone."""
    records = [call.record for call in entry.calls if call.record]
    state = "retrying" if entry.turn.is_retrying and not entry.turn.has_ended else entry.turn.status
    return f"{state}-{len(entry.lines)}-{len(records)}-{sum(not record.is_pending for record in records)}"


@member_view
def chat(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent, conversation_id = Agent.objects.get(pk=agent_id), query_id(request, "conversacion")
    # Only test conversations: nobody writes as a real customer from here.
    tests = Conversation.objects.filter(agent=agent, is_test=True).select_related("contact")
    conversation = tests.get(pk=conversation_id) if conversation_id else None
    form = MessageForm(submitted(request))
    if form.is_valid():
        try:
            turn = _post(request, agent, conversation, form)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            if request.htmx:
                return render(request, "chat/entries.html", _just_posted(turn))
            return redirect(f"{workspace_url(request, 'agent-chat', agent.pk)}?conversacion={turn.conversation_id}")
    if form.is_bound and request.htmx:
        return reswap(retarget(render(request, "chat/errors.html", {"form": form}), "#chat-errors"), "innerHTML")

    latest = list(openings(conversation).reverse()[:SHOWN_ENTRIES])[::-1] if conversation else []
    context = {
        "agent": agent,
        "tab": "chat",
        "form": form,
        "conversation": conversation,
        "entries": shown_entries(latest),
        "has_earlier_turns": bool(latest) and latest[0].sequence > 1,
        "recent": tests.order_by("-last_message_at")[:SHOWN_CONVERSATIONS],
        "picker": None if conversation else picker_context(request.POST.get("contact") or request.GET.get("contacto")),
        "problems": diagnose(agent),
        **_setup(agent),
    }
    return render(request, "chat/page.html", context)


@member_view
@require_GET
def turn_progress(request: WorkspaceRequest, turn_id: UUID) -> HttpResponse:
    [entry] = transcript([Turn.objects.get(pk=turn_id)])
    if request.GET.get("visto") == progress_of(entry):
        return HttpResponse(status=204)
    return render(request, "chat/turn.html", {"entry": entry})


@admin_view
@require_POST
def cancel(request: WorkspaceRequest, turn_id: UUID) -> HttpResponse:
    turn = turn_cancel(turn=Turn.objects.get(pk=turn_id, conversation__is_test=True), actor=request.actor)
    if request.htmx:
        # The turn redraws itself.
        return HttpResponse(status=204)
    return redirect_to(request, "conversation-turn", turn.conversation_id, turn.pk)


@admin_view
@require_POST
def answer(request: WorkspaceRequest, turn_id: UUID) -> HttpResponse:
    """The Sí and No buttons under a question."""
    asking = Turn.objects.select_related("conversation").get(pk=turn_id, conversation__is_test=True)
    turns = [asking]
    for question in Confirmation.objects.filter(turn=asking, decision=Decision.PENDING):
        button = Button(question.pk, accept=request.POST.get("answer") == "yes")
        # Two presses at once make one message.
        once = f"confirmation-{question.pk}"
        try:
            turns.append(
                message_post(
                    conversation=asking.conversation, text="", external_id=once, button=button, actor=request.actor
                )
            )
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
    if not request.htmx:
        return redirect_to(request, "conversation-turn", asking.conversation_id, asking.pk)
    if len(turns) == 1 or turns[-1].pk is None:
        # It was answered elsewhere, or refused. Either way this page is behind.
        return HttpResponseClientRefresh()
    return render(request, "chat/entries.html", {"entries": transcript(turns)})


@admin_view
@require_POST
def hand_back(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    conversation = Conversation.objects.get(pk=conversation_id, is_test=True)
    try:
        conversation_update(conversation=conversation, changes={"mode": Mode.AGENT}, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    if conversation.agent_id is None:
        return redirect_to(request, "conversation-detail", conversation.pk)
    return redirect(f"{workspace_url(request, 'agent-chat', conversation.agent_id)}?conversacion={conversation.pk}")


def _just_posted(turn: Turn) -> dict[str, Any]:
    if turn.pk is None:
        # A person has the conversation, so the message got no turn.
        posted = openings(turn.conversation_id).filter(external_id=turn.external_id)
        return {"entries": shown_entries(posted.reverse()[:1])}
    asking = Turn.objects.filter(asks__next_turn=turn).first()
    return {"entries": transcript([asking, turn] if asking else [turn]), "redrawn": asking and asking.pk}


@transaction.atomic
def _post(request: WorkspaceRequest, agent: Agent, conversation: Conversation | None, form: MessageForm) -> Turn:
    if conversation is None:
        contact = form.cleaned_data["contact"]
        conversation = conversation_start(agent=agent, contact=contact, is_test=True, actor=request.actor)
    text, message_id = form.cleaned_data["text"], form.cleaned_data["message_id"]
    return message_post(conversation=conversation, text=text, external_id=message_id, actor=request.actor)


def _setup(agent: Agent) -> dict[str, Any]:
    provider, model = effective_model(agent.model, own_keys())
    specs = [spec_of(function) for function in load_functions(agent).values()]
    return {
        "model_label": model_label(provider, model),
        "is_simulator": provider == SIMULATOR,
        "blank": BLANK,
        "commands": [(spec.name, simulator_command(spec)) for spec in specs],
    }


urlpatterns = [
    path("agentes/<uuid:agent_id>/chat/", chat, name="agent-chat"),
    path("pruebas/<uuid:conversation_id>/devolver/", hand_back, name="test-hand-back"),
    path("turnos/<uuid:turn_id>/", turn_progress, name="turn-progress"),
    path("turnos/<uuid:turn_id>/responder/", answer, name="turn-answer"),
    path("turnos/<uuid:turn_id>/cancelar/", cancel, name="turn-cancel"),
]
