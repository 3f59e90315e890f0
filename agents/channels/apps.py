from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ChannelsConfig(AppConfig):
    name = "agents.channels"
    label = "channels"
    verbose_name = _("Canales")

    def ready(self) -> None:
        import_module("agents.channels.receivers")
