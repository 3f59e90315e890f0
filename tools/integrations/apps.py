from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class IntegrationsConfig(AppConfig):
    name = "tools.integrations"
    label = "integrations"
    verbose_name = _("Integraciones")

    def ready(self) -> None:
        import_module("tools.integrations.receivers")
