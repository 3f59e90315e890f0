"""History rows that say who changed something and through which door."""

from collections.abc import Sequence
from typing import Any

from django.db import models
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _
from simple_history.models import HistoricalRecords
from simple_history.signals import pre_create_historical_record

from workspaces.actors import SYSTEM, Actor, Door

_COLUMN_NAMES = {
    "history_id": _("número del cambio"),
    "history_date": _("fecha del cambio"),
    "history_change_reason": _("motivo"),
    "history_user": _("usuario"),
}


class Attribution(models.Model):
    history_door = models.CharField(_("origen"), max_length=20, choices=Door, default=Door.SYSTEM)
    history_actor = models.CharField(_("autor"), max_length=254, blank=True)

    class Meta:
        abstract = True


class _Records(HistoricalRecords):
    def get_extra_fields(self, model: type[models.Model], fields: dict[str, Any]) -> dict[str, Any]:
        """The library names its own columns and rows in English, which the admin would show."""
        extra = super().get_extra_fields(model, fields)
        for column, name in _COLUMN_NAMES.items():
            extra[column].verbose_name = name
        return extra | {"__str__": lambda row: f"{row.name} · {row.history_date:%Y-%m-%d %H:%M}"}


def attributed_history(verbose_name: Any, *, exclude: Sequence[str] = ()) -> HistoricalRecords:
    """History rows are not scoped: reach them only through an object that is."""
    return _Records(
        verbose_name=verbose_name, verbose_name_plural=verbose_name, bases=[Attribution], excluded_fields=list(exclude)
    )


def attribute(instance: models.Model, actor: Actor) -> None:
    """Name the actor of the instance's next save or delete."""
    vars(instance).update(_history_actor=actor, _history_user=actor.user)


@receiver(pre_create_historical_record)
def _copy_actor(instance: models.Model, history_instance: Attribution, **kwargs: Any) -> None:
    actor: Actor = getattr(instance, "_history_actor", SYSTEM)
    history_instance.history_door = actor.door
    history_instance.history_actor = actor.label
