"""Property actions: telling another system when a contact's property changes."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Prefetch, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from studio.web.contacts import action_deliveries
from studio.web.contacts.action_form import ActionForm, triggers_of
from studio.web.shared.access import (
    WorkspaceRequest,
    admin_view,
    member_view,
    redirect_back,
    redirect_to,
    workspace_url,
)
from studio.web.shared.forms import page_of, submitted
from tools.actions.models import RETRYING, Attempt, AttemptOutcome, Delivery, DeliveryStatus, PropertyAction
from tools.actions.services import action_check, action_create, action_delete, action_rotate_secret, action_update
from tools.actions.signing import overlap_end


@member_view
def action_list(request: WorkspaceRequest) -> HttpResponse:
    latest = Delivery.objects.filter(action=OuterRef("pk")).order_by("-created_at").values("status")[:1]
    retrying = Delivery.objects.filter(RETRYING, action=OuterRef("pk"), due_at__isnull=False)
    actions = PropertyAction.objects.select_related("workspace")
    actions = actions.annotate(last_status=Subquery(latest), is_retrying=Exists(retrying))
    return render(request, "actions/list.html", {"triggers": triggers_of(actions.order_by("created_at"))})


@member_view
def action_detail(request: WorkspaceRequest, action_id: UUID) -> HttpResponse:
    action = PropertyAction.objects.get(pk=action_id)
    deliveries = action.deliveries.select_related("contact").defer("body").order_by("-created_at")
    failures = Attempt.objects.exclude(outcome__in=[AttemptOutcome.SENDING, AttemptOutcome.SUCCESS]).defer("response")
    deliveries = deliveries.prefetch_related(Prefetch("attempts", failures.order_by("-number")[:1], "last_failure"))
    only_failed = request.GET.get("estado") == DeliveryStatus.FAILED
    page = page_of(
        request, deliveries.filter(Q(status=DeliveryStatus.FAILED) | RETRYING) if only_failed else deliveries
    )
    context = {
        "action": action,
        "trigger": triggers_of([action])[0],
        "page": page,
        "only_failed": only_failed,
        "is_live": any(map(action_deliveries.changes_soon, page)),
        "overlap_end": overlap_end(action),
        "secret_stamp": _secret_stamp(action),
    }
    return render(request, "actions/detail.html", context)


@never_cache
@sensitive_post_parameters()
@admin_view
def action_form(request: WorkspaceRequest, action_id: UUID | None = None) -> HttpResponse:
    action = PropertyAction.objects.get(pk=action_id) if action_id else None
    form = ActionForm(submitted(request), action)
    if form.is_valid():
        try:
            if action:
                with form.saving():
                    saved = action_update(action=action, changes=form.service_values(), actor=request.actor)
            else:
                saved = action_create(workspace=request.workspace, values=form.service_values(), actor=request.actor)
        except ValidationError as error:
            form.show_refusals(error)
        else:
            messages.success(request, _("Guardaste la acción «%(name)s».") % {"name": saved})
            return redirect_to(request, "action-detail", saved.pk)
    elif form.is_bound:
        # So that the form's own refusals, such as a repeated header, do not hide the service's.
        try:
            action_check(workspace=request.workspace, values=form.service_values(), base=action)
        except ValidationError as error:
            form.show_refusals(error)
    return render(request, "actions/form.html", {"form": form, "action": action})


@admin_view
@require_POST
def action_switch(request: WorkspaceRequest, action_id: UUID) -> HttpResponse:
    action = PropertyAction.objects.get(pk=action_id)
    enabled = request.POST.get("enabled") == "true"
    try:
        action_update(action=action, changes={"enabled": enabled}, actor=request.actor)
    except ValidationError as error:
        reason = _("Para activar esta acción, primero corrige su propiedad o su valor.")
        messages.error(request, " ".join(error.message_dict.get("enabled", [reason])))
        return redirect_to(request, "action-edit", action.pk)
    if enabled:
        messages.success(
            request, _("Activaste «%(name)s». Avisará de los cambios a partir de ahora.") % {"name": action}
        )
    else:
        messages.success(request, _("Desactivaste «%(name)s». Sus envíos pendientes se cancelan.") % {"name": action})
    if "from_list" in request.POST:
        return redirect_back(request, workspace_url(request, "action-list"))
    return redirect_back(request, workspace_url(request, "action-detail", action.pk))


@never_cache
@admin_view
def action_secret(request: WorkspaceRequest, action_id: UUID) -> HttpResponse:
    action = PropertyAction.objects.get(pk=action_id)
    if request.method != "POST":
        return render(request, "actions/rotate.html", {"action": action, "secret_stamp": _secret_stamp(action)})
    # Reloading the page that shows a secret sends the form again, which would replace the secret just copied.
    if request.POST.get("stamp") != _secret_stamp(action):
        messages.info(request, _("El secreto ya se mostró y sigue vigente. Si no lo copiaste, genera otro."))
        return redirect_to(request, "action-detail", action.pk)
    secret = action_rotate_secret(action=action, actor=request.actor)
    action.refresh_from_db()
    return render(
        request, "actions/secret.html", {"action": action, "secret": secret, "overlap_end": overlap_end(action)}
    )


@admin_view
def action_remove(request: WorkspaceRequest, action_id: UUID) -> HttpResponse:
    action = PropertyAction.objects.get(pk=action_id)
    if request.method == "POST":
        action_delete(action=action, actor=request.actor)
        messages.success(request, _("Eliminaste la acción «%(name)s».") % {"name": action})
        return redirect_to(request, "action-list")
    waiting = action.deliveries.filter(status=DeliveryStatus.PENDING).count()
    loss = ngettext("%(count)s envío pendiente ya no saldrá.", "%(count)s envíos pendientes ya no saldrán.", waiting)
    context = {
        "title": _("¿Eliminar la acción «%(name)s»?") % {"name": action},
        "message": _("Dejará de avisar de los cambios y se borrará su historial de envíos. No se puede deshacer."),
        "consequences": [loss % {"count": waiting}] if waiting else [],
        "confirm_label": _("Eliminar acción"),
        "cancel_url": workspace_url(request, "action-detail", action.pk),
    }
    return render(request, "confirm.html", context)


def _secret_stamp(action: PropertyAction) -> str:
    return action.signing_secret_shown_at.isoformat() if action.signing_secret_shown_at else ""


urlpatterns = [
    path("contactos/acciones/", action_list, name="action-list"),
    path("contactos/acciones/nueva/", action_form, name="action-create"),
    path("contactos/acciones/<uuid:action_id>/", action_detail, name="action-detail"),
    path("contactos/acciones/<uuid:action_id>/editar/", action_form, name="action-edit"),
    path("contactos/acciones/<uuid:action_id>/estado/", action_switch, name="action-switch"),
    path("contactos/acciones/<uuid:action_id>/secreto/", action_secret, name="action-secret"),
    path("contactos/acciones/<uuid:action_id>/eliminar/", action_remove, name="action-delete"),
    *action_deliveries.urlpatterns,
]
