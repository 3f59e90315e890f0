"""The inbox's list of conversations, and the tabs above it."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Left
from django.utils.http import urlencode

from agents.channels.models import Kind, Progress, Send
from agents.conversations.inbox import Tray, conversations_in, count_in
from agents.conversations.models import Conversation, Message
from studio.web.calls.keyset import Cursor, CursorField, keyset_page
from studio.web.shared.access import WorkspaceRequest
from studio.web.shared.forms import query_id
from workspaces.contacts.models import Contact
from workspaces.contacts.search import search_contacts

_PREVIEW_CHARS = 120
_PLACE_IN_LIST = ("ver", "q", "contacto", "antes", "despues")


def channel_label(conversation: Conversation) -> str:
    return str(Kind(conversation.channel_kind).label) if conversation.channel_kind else "API"


def listing(request: WorkspaceRequest) -> dict[str, Any]:
    query, contact_id = request.GET.get("q", "").strip(), query_id(request, "contacto")
    named = request.GET.get("ver")
    tray = Tray(named) if named in Tray.values else Tray.ALL if query or contact_id else Tray.WAITING
    rows = conversations_in(tray, request.user)
    if query:
        rows = rows.filter(contact__in=search_contacts(Contact.objects.all(), query))
    if contact_id:
        rows = rows.filter(contact=contact_id)
    page = keyset_page(
        _with_previews(rows), "last_message_at", before=_at(request, "antes"), after=_at(request, "despues")
    )
    return {
        "tray": tray,
        "tabs": [(each, "" if each == Tray.ALL else count_in(each, request.user)) for each in Tray],
        "query": query,
        "is_narrowed": bool(query or contact_id),
        "page": page,
        "rows": [(row, channel_label(row)) for row in page.rows],
        "list_query": list_query(request),
    }


def list_query(request: WorkspaceRequest) -> str:
    """Added to an address, it keeps the list where it is."""
    kept = {name: request.GET[name] for name in _PLACE_IN_LIST if request.GET.get(name)}
    return f"?{urlencode(kept)}" if kept else ""


def _with_previews(rows: QuerySet[Conversation]) -> QuerySet[Conversation]:
    latest = Message.objects.filter(conversation=OuterRef("pk")).order_by("-sequence")
    undelivered = Send.objects.filter(
        message__conversation=OuterRef("pk"), message__sequence=OuterRef("last_sequence"), progress=Progress.FAILED
    )
    return rows.prefetch_related("contact", "assignee").annotate(
        # Not Exists, for which PostgreSQL may read every failed send at once.
        undelivered=Subquery(undelivered.values("pk")[:1]),
        preview=Subquery(latest.values(start=Left("text", _PREVIEW_CHARS))[:1]),
        last_author=Subquery(latest.values("author")[:1]),
    )


def _at(request: WorkspaceRequest, name: str) -> Cursor | None:
    """A broken link opens the first page."""
    try:
        return CursorField().to_python(request.GET.get(name))
    except ValidationError:
        return None
