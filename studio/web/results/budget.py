"""A workspace's monthly budget, and the prices that it enters."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from agents.usage.budgets import spending
from agents.usage.models import RATE_FIELDS, Price
from agents.usage.services import budget_set, price_create, price_delete, price_update
from studio.web.results.money import DollarsField, exact_text
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors, make_read_only, submitted
from studio.web.shared.rows import CODE_INPUT


class BudgetForm(EditForm):
    monthly_budget = DollarsField(
        label=_("Presupuesto mensual (US$)"),
        places=2,
        required=False,
        widget=forms.TextInput({"inputmode": "decimal", "placeholder": _("Sin límite")}),
        help_text=_("Cuenta todo lo que cuestan los modelos, incluidas las pruebas. Déjalo vacío para no limitarlo."),
    )


class PriceForm(EditForm):
    model = forms.CharField(
        label=_("Modelo"),
        widget=forms.TextInput(CODE_INPUT),
        help_text=_("Como aparece en Resultados, por ejemplo own:llama-4."),
    )
    input = DollarsField(label=_("Entrada"), places=6)
    output = DollarsField(label=_("Salida"), places=6)
    cached = DollarsField(
        label=_("Lectura de caché"), places=6, required=False, help_text=_("Vacío: igual que la entrada.")
    )
    cache_write = DollarsField(
        label=_("Escritura en caché"), places=6, required=False, help_text=_("Vacío: igual que la entrada.")
    )
    audio_minute = DollarsField(
        label=_("Minuto de audio (US$)"), places=6, required=False, help_text=_("Solo si el modelo transcribe audios.")
    )


@member_view
def budget_settings(request: WorkspaceRequest) -> HttpResponse:
    initial = {"monthly_budget": exact_text(request.workspace.monthly_budget)}
    form = BudgetForm(submitted(request), initial=initial, row=request.workspace)
    if not request.can_edit:
        make_read_only(form)
    if form.is_valid():
        try:
            with form.saving():
                budget_set(workspace=request.workspace, actor=request.actor, **form.cleaned_data)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Guardaste el presupuesto."))
            return redirect_to(request, "budget-settings")
    context = {"form": form, "spending": spending(request.workspace), "prices": Price.objects.order_by("model")}
    return render(request, "results/budget.html", context)


@admin_view
def price_form(request: WorkspaceRequest, price_id: UUID | None = None) -> HttpResponse:
    price, initial = None, {"model": request.GET.get("modelo", "")}
    if price_id:
        price = Price.objects.get(pk=price_id)
        initial = {"model": price.model} | {name: exact_text(getattr(price, name)) for name in RATE_FIELDS}
    form = PriceForm(submitted(request), initial=initial, row=price)
    if form.is_valid():
        try:
            with form.saving():
                if price:
                    price = price_update(price=price, changes=form.cleaned_data, actor=request.actor)
                else:
                    price = price_create(workspace=request.workspace, values=form.cleaned_data, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Guardaste el precio de %(model)s.") % {"model": price.model})
            return redirect_to(request, "budget-settings")
    return render(request, "results/price.html", {"form": form, "price": price})


@admin_view
def remove_price(request: WorkspaceRequest, price_id: UUID) -> HttpResponse:
    price = Price.objects.get(pk=price_id)
    if request.method == "POST":
        price_delete(price=price, actor=request.actor)
        messages.success(request, _("Eliminaste el precio de %(model)s.") % {"model": price.model})
        return redirect_to(request, "budget-settings")
    context = {
        "title": _("¿Eliminar el precio de %(model)s?") % {"model": price.model},
        "message": _("Sus tokens se siguen contando."),
        "consequences": [
            _("Lo que se calculó con este precio vuelve a ser desconocido y deja de contar para el presupuesto.")
        ],
        "confirm_label": _("Eliminar precio"),
        "cancel_url": workspace_url(request, "budget-settings"),
    }
    return render(request, "confirm.html", context)


urlpatterns = [
    path("resultados/presupuesto/", budget_settings, name="budget-settings"),
    path("resultados/presupuesto/precios/nuevo/", price_form, name="price-create"),
    path("resultados/presupuesto/precios/<uuid:price_id>/", price_form, name="price-edit"),
    path("resultados/presupuesto/precios/<uuid:price_id>/eliminar/", remove_price, name="price-delete"),
]
