"""Channels and their outbox, which staff can only read."""

from django.contrib import admin

from agents.channels.models import Address, Batch, Channel, Send
from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site


@admin.register(Channel, site=site)
class ChannelAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "kind", "agent", "last_webhook_at")
    list_filter = ("kind",)
    related = (Address,)


@admin.register(Address, site=site)
class AddressAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "channel", "last_wrote_at")
    sortable_by = ()
    related = (Send,)


@admin.register(Send, site=site)
class SendAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "address", "attempts", "error_code")
    list_filter = ("progress",)
    sortable_by = ()


@admin.register(Batch, site=site)
class BatchAdmin(ReadOnlyAdmin):
    list_display = ("channel", "events_done")
