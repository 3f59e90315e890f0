"""Spanish names for what only staff see, among them the columns that django-simple-history adds."""

from django.apps import apps
from django.utils.translation import gettext_lazy as _

from tools.stats.models import HourlyCalls, RollupMark

_MODELS = {
    HourlyCalls: (_("resumen por hora"), _("resúmenes por hora")),
    RollupMark: (_("avance del resumen"), _("avance del resumen")),
}
_COLUMNS = {
    "access_token_expires_at": _("vencimiento del token"),
    "agent_id": _("id del agente"),
    "calls": _("llamadas"),
    "conversation": _("conversación"),
    "conversation_id": _("id de la conversación"),
    "credential": _("credencial"),
    "deadline": _("plazo"),
    "details": _("datos de la cuenta"),
    "dropped_settings": _("opciones descartadas"),
    "durations": _("duraciones"),
    "error_code": _("código del error"),
    "failures": _("fallos"),
    "header_values_changed_at": _("último cambio de los headers"),
    "history_actor": _("autor"),
    "history_change_reason": _("motivo"),
    "history_date": _("fecha del cambio"),
    "history_door": _("origen"),
    "history_id": _("número del cambio"),
    "history_user": _("usuario"),
    "hour": _("hora"),
    "left_behind": _("herramientas perdidas al moverlo"),
    "position": _("posición"),
    "recover_at": _("próxima revisión"),
    "refreshing_until": _("renovándose hasta"),
    "response_body": _("cuerpo recibido"),
    "search_text": _("texto de búsqueda"),
    "sequence": _("número"),
    "signing_secret_changed_at": _("último cambio del secreto de firma"),
    "signing_secret_shown_at": _("secreto de firma mostrado"),
    "size": _("tamaño"),
    "token_expires_at": _("vencimiento del token"),
    "token_version": _("versión del token"),
    "tool_id": _("id de la herramienta"),
    "turn": _("turno"),
    "turn_id": _("id del turno"),
    "until": _("resumido hasta"),
    "version": _("versión"),
    "workspace": _("espacio de trabajo"),
}


def name_in_spanish() -> None:
    """The admin takes labels from models alone. Migrations read the declared names, so they see none of these."""
    for model, (singular, plural) in _MODELS.items():
        model._meta.verbose_name, model._meta.verbose_name_plural = singular, plural
    for field in (field for each in apps.get_models() for field in each._meta.fields):
        if field.name in _COLUMNS and field.verbose_name == field.name.replace("_", " "):
            field.verbose_name = _COLUMNS[field.name]
