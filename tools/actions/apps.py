from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ActionsConfig(AppConfig):
    name = "tools.actions"
    label = "actions"
    verbose_name = _("Acciones de propiedades")

    def ready(self) -> None:
        import_module("tools.actions.receivers")
