"""What models cost, and the operator's own prices."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from agents.usage.models import RATE_FIELDS, Activity, DailySpend, OperatorPrice, Price
from agents.usage.services import operator_price_save, price_delete
from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site
from studio.support.writing import ServiceAdmin
from workspaces.actors import Actor


@admin.register(DailySpend, site=site)
class DailySpendAdmin(ReadOnlyAdmin):
    list_display = ("day", "model", "paid_by", "basis", "requests", "input_tokens", "output_tokens")
    list_filter = ("paid_by", "basis", "is_test")
    sortable_by = ()


@admin.register(Activity, site=site)
class ActivityAdmin(ReadOnlyAdmin):
    list_display = ("kind", "day", "function_name", "times")
    list_filter = ("kind", "is_test")
    sortable_by = ()


@admin.register(Price, site=site)
class PriceAdmin(ReadOnlyAdmin):
    list_display = ("model", "input", "output")
    search_fields = ("model",)


@admin.register(OperatorPrice, site=site)
class OperatorPriceAdmin(ServiceAdmin):
    list_display = ("model", "input", "output")
    search_fields = ("model",)
    editable = ("model", *RATE_FIELDS)
    deletion_note = _("El costo de este modelo vuelve a ser desconocido, también en los meses anteriores.")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return super().get_readonly_fields(request, obj) if obj else []

    def write(self, row: OperatorPrice, changes: dict[str, Any], actor: Actor) -> OperatorPrice:
        return operator_price_save(price=row, changes=changes, actor=actor)

    def delete(self, row: OperatorPrice, actor: Actor) -> None:
        price_delete(price=row, actor=actor)
