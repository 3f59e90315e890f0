from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ConversationsConfig(AppConfig):
    name = "agents.conversations"
    label = "conversations"
    verbose_name = _("Conversaciones")

    def ready(self) -> None:
        import_module("agents.conversations.receivers")
