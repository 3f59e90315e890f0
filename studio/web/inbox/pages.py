"""The inbox. inbox.js asks for the same address every few seconds, and gets only the parts that can change."""

from hashlib import sha256
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import trigger_client_event

from agents.conversations.models import Conversation, Mode
from agents.conversations.services import conversation_mark_read, conversation_update, reply_post
from studio.operations.team_mail import has_mail_server
from studio.web.inbox.listing import list_query, listing
from studio.web.inbox.thread import number_in, thread
from studio.web.shared.access import WorkspaceRequest, inbox_view, workspace_url
from studio.web.shared.forms import Form, add_service_errors, submitted


class ReplyForm(Form):
    text = forms.CharField(required=False)
    # inbox.js sends the same one when a reply is retried.
    message_id = forms.CharField(required=False, widget=forms.HiddenInput)


class ModeForm(Form):
    mode = forms.CharField(required=False)
    take_from = forms.UUIDField(required=False)


@inbox_view
@require_GET
@never_cache
def inbox(request: WorkspaceRequest) -> HttpResponse:
    return _page(request, {})


@inbox_view
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def open_conversation(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    conversation, form = _real(conversation_id), ReplyForm(submitted(request))
    if form.is_valid():
        text, message_id = form.cleaned_data["text"], form.cleaned_data["message_id"]
        try:
            reply_post(conversation=conversation, text=text, external_id=message_id, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            return trigger_client_event(HttpResponse(), "replied") if request.htmx else _back(request, conversation)
    if form.is_bound and request.htmx:
        return render(request, "chat/errors.html", {"form": form})
    return _page(request, {"form": form, **thread(request, conversation)})


@inbox_view
@require_POST
def change_mode(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    """Take over, take from a colleague, or hand back."""
    conversation, form = _real(conversation_id), ModeForm(request.POST)
    take_from = form.cleaned_data["take_from"] if form.is_valid() else None
    changes = {"mode": Mode.HUMAN if take_from else form.cleaned_data.get("mode")}
    try:
        conversation_update(conversation=conversation, changes=changes, actor=request.actor, take_from=take_from)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return _back(request, conversation)


@inbox_view
@require_POST
def mark_read(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    up_to = number_in(request.POST.get("up_to"))
    conversation_mark_read(conversation=_real(conversation_id), up_to=up_to, actor=request.actor)
    return HttpResponse(status=204)


def _real(conversation_id: UUID) -> Conversation:
    return Conversation.objects.select_related("agent", "contact", "assignee").get(pk=conversation_id, is_test=False)


def _back(request: WorkspaceRequest, conversation: Conversation) -> HttpResponse:
    return redirect(workspace_url(request, "inbox-conversation", conversation.pk) + list_query(request))


def _page(request: WorkspaceRequest, context: dict[str, Any]) -> HttpResponse:
    context |= listing(request)
    if not request.htmx:
        return render(request, "inbox/page.html", context | {"has_mail_server": has_mail_server()})
    response = render(request, "inbox/live.html", context)
    digest = sha256(response.content).hexdigest()[:16]
    response["Inbox-Digest"] = digest
    return HttpResponse(status=204) if request.headers.get("Inbox-Digest") == digest else response


urlpatterns = [
    path("bandeja/", inbox, name="inbox"),
    path("bandeja/<uuid:conversation_id>/", open_conversation, name="inbox-conversation"),
    path("bandeja/<uuid:conversation_id>/atender/", change_mode, name="inbox-mode"),
    path("bandeja/<uuid:conversation_id>/leida/", mark_read, name="inbox-read"),
]
