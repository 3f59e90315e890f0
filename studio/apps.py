from django.apps import AppConfig


class StudioConfig(AppConfig):
    name = "studio"

    def ready(self) -> None:
        # These import models.
        from studio.configuration.checks import check_settings

        check_settings()
