from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate

from studio.support.group import sync_support_group


class SupportConfig(AppConfig):
    name = "studio.support"
    label = "support"

    def ready(self) -> None:
        # The signal is sent only for apps that have models.
        post_migrate.connect(sync_support_group, sender=apps.get_app_config("auth"))
