"""Transcripts, which staff can only read."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.conversations.models import Attachment, Confirmation, Conversation, Message, Step, Turn
from agents.conversations.transcripts import lines_of
from agents.usage.models import ModelRequest
from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site
from tools.models import ToolCall

_MESSAGES_SHOWN = 100


@admin.register(Conversation, site=site)
class ConversationAdmin(ReadOnlyAdmin):
    list_display = ("agent_name", "contact", "is_test", "turn_count", "last_message_at")
    list_filter = ("is_test",)
    sortable_by = ()
    related = (Turn, ToolCall)
    change_form_template = "admin/support/conversation.html"

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if site.get_model_admin(Message).has_view_permission(request):
            context["transcript"] = lines_of(context["original"], limit=_MESSAGES_SHOWN, latest=True)
        return super().render_change_form(request, context, *args, **kwargs)


@admin.register(Turn, site=site)
class TurnAdmin(ReadOnlyAdmin):
    list_display = ("sequence", "conversation", "status", "error_code", "model")
    list_filter = ("status",)
    sortable_by = ()
    related = (Message, Step, Confirmation, ModelRequest)


@admin.register(Message, site=site)
class MessageAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "turn")
    listed_texts = ("text",)
    list_filter = ("author",)
    sortable_by = ()
    ordering = ("-created_at", "-sequence")
    related = (Attachment,)


@admin.register(Attachment, site=site)
class AttachmentAdmin(ReadOnlyAdmin):
    """The file itself is only for its workspace's members."""

    list_display = ("__str__", "content_type", "is_transcribed", "attempts")
    list_filter = ("kind",)
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attachment]:
        return super().get_queryset(request).defer("content")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [name for name in super().get_fields(request, obj) if name != "content"]


@admin.register(Step, site=site)
class StepAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "turn")
    sortable_by = ()


@admin.register(Confirmation, site=site)
class ConfirmationAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "decision", "expires_at")
    listed_texts = ("question",)
    list_filter = ("decision",)
    sortable_by = ()


@admin.register(ModelRequest, site=site)
class ModelRequestAdmin(ReadOnlyAdmin):
    list_display = ("model", "paid_by", "input_tokens", "cached_tokens", "output_tokens", "duration_ms", "error_code")
    list_filter = ("paid_by", "is_test")
    sortable_by = ()
