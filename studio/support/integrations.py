"""Connections to GoHighLevel and Tienda Nube, and what they keep."""

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site
from studio.support.writing import ServiceAdmin, row_action
from tools.integrations.models import Booking, Connection, ConnectLink, Customer
from tools.integrations.services import connection_delete, connection_update
from workspaces.actors import Actor


@admin.register(Connection, site=site)
class ConnectionAdmin(ServiceAdmin):
    list_display = ("provider", "account_name", "problem", "allow_chat_booking")
    list_filter = ("provider", "problem")
    search_fields = ("account_name", "account_id")
    related = (Customer,)
    deletion_note = _("Los agentes pierden las herramientas de esta integración.")
    # Only off: letting agents book is for the business to decide, in Studio.
    actions = [
        row_action(
            "stop_booking",
            _("Dejar de agendar en el chat"),
            lambda row, actor: connection_update(connection=row, changes={"allow_chat_booking": False}, actor=actor),
            offered=lambda row: row.allow_chat_booking,
            warning=_("Los agentes pierden sus herramientas de citas. Solo el negocio puede devolvérselas, en Studio."),
        )
    ]

    def delete(self, row: Connection, actor: Actor) -> None:
        connection_delete(connection=row, actor=actor)


@admin.register(ConnectLink, site=site)
class ConnectLinkAdmin(ReadOnlyAdmin):
    list_display = ("provider", "created_by", "expires_at")
    list_filter = ("provider",)
    search_fields = ("created_by",)


@admin.register(Customer, site=site)
class CustomerAdmin(ReadOnlyAdmin):
    list_display = ("contact", "identity", "remote_id")
    search_fields = ("identity__exact", "remote_id__exact")
    related = (Booking,)


@admin.register(Booking, site=site)
class BookingAdmin(ReadOnlyAdmin):
    list_display = ("starts_at", "calendar_id", "appointment_id")
    list_filter = ("starts_at",)
    search_fields = ("appointment_id__exact",)
