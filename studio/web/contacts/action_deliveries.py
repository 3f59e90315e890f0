"""One delivery of a property action: what was sent, each attempt, and sending it again."""

import json
from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to
from tools.actions.models import Delivery
from tools.actions.services import delivery_resend

_SOON = timedelta(minutes=1)


def changes_soon(delivery: Delivery) -> bool:
    """Whether a page that shows it should keep itself up to date."""
    return delivery.due_at is not None and delivery.due_at < timezone.now() + _SOON


@member_view
def delivery_detail(request: WorkspaceRequest, delivery_id: UUID) -> HttpResponse:
    delivery = Delivery.objects.select_related("action", "contact").get(pk=delivery_id)
    context = {
        "delivery": delivery,
        "action": delivery.action,
        "attempts": delivery.attempts.order_by("-number"),
        "body": json.dumps(json.loads(delivery.body), ensure_ascii=False, indent=2),
        "is_live": changes_soon(delivery),
    }
    return render(request, "actions/delivery.html", context)


@admin_view
@require_POST
def delivery_send_again(request: WorkspaceRequest, delivery_id: UUID) -> HttpResponse:
    try:
        delivery_resend(delivery=Delivery.objects.get(pk=delivery_id), actor=request.actor)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    else:
        messages.success(request, _("Pediste el reenvío. El resultado aparece en los intentos."))
    return redirect_to(request, "delivery-detail", delivery_id)


urlpatterns = [
    path("contactos/acciones/envios/<uuid:delivery_id>/", delivery_detail, name="delivery-detail"),
    path("contactos/acciones/envios/<uuid:delivery_id>/reenviar/", delivery_send_again, name="delivery-resend"),
]
