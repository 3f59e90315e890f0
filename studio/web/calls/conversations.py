"""A workspace's conversations and their transcripts."""

from uuid import UUID

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _

from agents.checks.models import SavedTest
from agents.conversations.models import Author, Conversation, Message, Turn
from agents.conversations.services import conversation_delete
from agents.conversations.transcripts import openings
from studio.web.calls.filters import ConversationFilter
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.forms import page_of
from studio.web.shared.transcripts import shown_entries

ENTRIES_PER_PAGE = 20
_PREVIEW_CHARS = 200


@member_view
def conversation_list(request: WorkspaceRequest) -> HttpResponse:
    form = ConversationFilter(request.GET)
    latest = Message.objects.filter(conversation=OuterRef("pk"), author=Author.CUSTOMER).order_by("-sequence")
    conversations = Conversation.objects.prefetch_related("contact").annotate(
        preview=Subquery(latest.values(start=Left("text", _PREVIEW_CHARS))[:1])
    )
    page = form.page(conversations) if form.is_valid() else None
    return render(request, "conversations/list.html", {"form": form, "page": page})


@member_view
def conversation_detail(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    conversation = Conversation.objects.select_related("agent", "contact").get(pk=conversation_id)
    page = page_of(request, openings(conversation), ENTRIES_PER_PAGE)
    context = {
        "conversation": conversation,
        "page": page,
        "entries": shown_entries(page),
        "was_trimmed": page.number == 1 and conversation.turns.count() < conversation.turn_count,
    }
    return render(request, "conversations/detail.html", context)


@member_view
def turn_in_transcript(request: WorkspaceRequest, conversation_id: UUID, turn_id: UUID) -> HttpResponse:
    """Opens the transcript at this turn, or at its start once the turn is gone."""
    start = Turn.objects.filter(conversation=conversation_id, pk=turn_id).values("answers_from")
    earlier = openings(conversation_id).filter(sequence__lt=Subquery(start)).count()
    url = workspace_url(request, "conversation-detail", conversation_id)
    return redirect(f"{url}?pagina={earlier // ENTRIES_PER_PAGE + 1}#turn-{turn_id}")


@admin_view
def conversation_remove(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    conversation = Conversation.objects.get(pk=conversation_id)
    if request.method == "POST":
        conversation_delete(conversation=conversation, actor=request.actor)
        messages.success(request, _("Eliminaste la conversación."))
        return redirect_to(request, "conversation-list")
    context = {
        "title": _("¿Eliminar esta conversación?"),
        "message": _("Se borran sus mensajes y sus llamadas del registro. No se puede deshacer."),
        "consequences": [
            _("La prueba guardada «%(name)s» conserva una copia. Si quieres, elimínala en las Pruebas de %(agent)s.")
            % {"name": name, "agent": agent}
            for name, agent in SavedTest.objects.filter(conversation=conversation).values_list("name", "agent__name")
        ],
        "confirm_label": _("Eliminar conversación"),
        "cancel_url": workspace_url(request, "conversation-detail", conversation.pk),
    }
    return render(request, "confirm.html", context)


urlpatterns = [
    path("conversaciones/", conversation_list, name="conversation-list"),
    path("conversaciones/<uuid:conversation_id>/", conversation_detail, name="conversation-detail"),
    path("conversaciones/<uuid:conversation_id>/turnos/<uuid:turn_id>/", turn_in_transcript, name="conversation-turn"),
    path("conversaciones/<uuid:conversation_id>/eliminar/", conversation_remove, name="conversation-delete"),
]
