"""Spanish names for the columns of turns and messages that declare none."""

from django.apps import apps
from django.utils.translation import gettext_lazy as _

_COLUMNS = {
    "conversation": _("conversación"),
    "sequence": _("número"),
    "error_code": _("código del error"),
    "size": _("tamaño"),
    "recover_at": _("próxima revisión"),
    "turn": _("turno"),
    "position": _("posición"),
}


def name_in_spanish() -> None:
    for field in (field for each in apps.get_app_config("conversations").get_models() for field in each._meta.fields):
        if field.name in _COLUMNS and field.verbose_name == field.name.replace("_", " "):
            field.verbose_name = _COLUMNS[field.name]
