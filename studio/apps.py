from django.apps import AppConfig


class StudioConfig(AppConfig):
    name = "studio"

    def ready(self) -> None:
        # These import models.
        from studio.configuration.checks import check_settings
        from studio.operations import endings, team_mail  # noqa: F401

        check_settings()
