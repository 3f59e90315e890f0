from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ChecksConfig(AppConfig):
    name = "agents.checks"
    label = "checks"
    verbose_name = _("Pruebas guardadas")

    def ready(self) -> None:
        import_module("agents.checks.receivers")
