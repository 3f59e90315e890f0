"""The filters of the call log, its overview and the conversation list. Their field names are the query's."""

from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.lookups import IsNull
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.conversations.models import Conversation, Turn, TurnStatus
from agents.models import Agent
from studio.web.calls.keyset import CursorField, KeysetPage, keyset_page
from tools.models import Outcome, Tool, ToolCall
from tools.models.call import UNCOUNTED_OUTCOMES
from workspaces.contacts.models import Contact
from workspaces.contacts.search import search_contacts

MAX_MATCHING_CONTACTS = 50
ALL_FAILURES = "fallos"
FAILED_OUTCOMES = [outcome for outcome in Outcome if outcome not in (Outcome.SUCCESS, *UNCOUNTED_OUTCOMES)]
_FIRST_YEAR, _LAST_YEAR = 2000, 2999
_NOT_A_CHOICE = {"invalid_choice": _("Elige una opción de la lista.")}


class _RowField(forms.ModelChoiceField):
    def __init__(self, label: Any, every: Any, missing: Any, **options: Any) -> None:
        super().__init__(None, label=label, empty_label=every, required=False, **options)
        self.missing = missing

    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value)
        except ValidationError:
            raise ValidationError(self.missing, code="not_found") from None


class _MomentField(forms.DateTimeField):
    """A day without a time stands for `default_time` on that day."""

    def __init__(self, label: Any, default_time: time) -> None:
        self.default_time = default_time
        super().__init__(label=label, required=False, widget=forms.DateTimeInput({"type": "datetime-local"}))

    def to_python(self, value: Any) -> datetime | None:
        try:
            moment = super().to_python(value)
        except ValidationError as error:
            if error.code == "ambiguous_timezone":
                message = _("Esa hora se repite o no existe por el cambio de horario. Elige otra.")
            else:
                message = _("Escribe una fecha y una hora, como 31/12/2026 18:30.")
            raise ValidationError(message, code=error.code) from None
        if moment and ":" not in value:
            return datetime.combine(moment.date(), self.default_time, moment.tzinfo)
        return moment

    def prepare_value(self, value: Any) -> Any:
        """The browser's control shows nothing but its own format, and a link may carry another."""
        with suppress(ValidationError, OverflowError):
            if moment := self.to_python(value):
                return timezone.localtime(moment).replace(tzinfo=None).isoformat(timespec="minutes")
        return value

    def validate(self, value: datetime | None) -> None:
        if value and not _FIRST_YEAR <= value.year <= _LAST_YEAR:
            message = _("Escribe un año entre %(first)s y %(last)s.") % {"first": _FIRST_YEAR, "last": _LAST_YEAR}
            raise ValidationError(message, code="invalid")


class _Filter(forms.Form):
    agente = _RowField(_("Agente"), _("Todos"), _("Ese agente no está en este espacio de trabajo."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Set here, where the workspace's scope is open.
        offered = {
            "agente": Agent.objects.only("name").order_by("name"),
            "herramienta": Tool.objects.only("name", "function_name").order_by("name"),
            "contacto": Contact.objects.all(),
        }
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField):
                field.queryset = offered[name]


class _ToolFilter(_Filter):
    herramienta = _RowField(_("Herramienta"), _("Todas"), _("Esa herramienta no está en este espacio de trabajo."))


class OverviewFilter(_ToolFilter):
    periodo = forms.ChoiceField(
        label=_("Periodo"),
        required=False,
        choices=[("24h", _("24 horas")), ("7d", _("7 días")), ("30d", _("30 días"))],
        error_messages=_NOT_A_CHOICE,
    )


class _ListFilter(_Filter):
    contacto = _RowField(_("Contacto"), "", _("Ese contacto ya no existe."), widget=forms.HiddenInput)
    q = forms.CharField(
        label=_("Contacto"),
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": _("Nombre, teléfono o correo")}),
    )
    antes = CursorField(required=False)
    despues = CursorField(required=False)

    def clean_q(self) -> list[Any] | None:
        if not self.cleaned_data["q"]:
            return None
        matches = search_contacts(Contact.objects.all(), self.cleaned_data["q"])
        ids = list(matches.values_list("pk", flat=True)[: MAX_MATCHING_CONTACTS + 1])
        if not ids:
            raise ValidationError(_("Ningún contacto coincide."), code="not_found")
        if len(ids) > MAX_MATCHING_CONTACTS:
            message = _("Coinciden más de %(limit)s contactos. Escribe más del nombre o del teléfono.")
            raise ValidationError(message % {"limit": MAX_MATCHING_CONTACTS}, code="too_many")
        return ids

    @property
    def is_narrowed(self) -> bool:
        return any(self.data.get(name) for name in self.fields)

    def _page(self, rows: QuerySet[Any], by: str, lookups: dict[str, Any]) -> KeysetPage:
        values = self.cleaned_data
        agent = values["agente"]
        lookups = {"agent_id": agent and agent.pk, "contact": values["contacto"], "contact__in": values["q"], **lookups}
        rows = rows.filter(**{lookup: value for lookup, value in lookups.items() if value is not None})
        return keyset_page(rows, by, before=values["antes"], after=values["despues"])


class CallFilter(_ListFilter, _ToolFilter):
    resultado = forms.ChoiceField(
        label=_("Resultado"),
        required=False,
        choices=[("", _("Todos")), (ALL_FAILURES, _("Todos los fallos")), *Outcome.choices],
        error_messages=_NOT_A_CHOICE,
    )
    funcion = forms.CharField(
        label=_("Función"),
        required=False,
        max_length=128,
        widget=forms.TextInput({"list": "functions", "autocapitalize": "none", "spellcheck": "false"}),
    )
    desde = _MomentField(_("Desde"), time.min)
    hasta = _MomentField(_("Hasta"), time.max)

    def clean_hasta(self) -> datetime | None:
        """The first instant left out, since the minute typed is included."""
        last = self.cleaned_data["hasta"]
        return last and last.astimezone(UTC).replace(second=0, microsecond=0) + timedelta(minutes=1)

    def clean(self) -> None:
        start, end = self.cleaned_data.get("desde"), self.cleaned_data.get("hasta")
        if start and end and start >= end:
            self.add_error("hasta", _("Debe ser posterior a «Desde»."))

    def page(self, calls: QuerySet[ToolCall]) -> KeysetPage:
        values = self.cleaned_data
        tool, function, outcome = values["herramienta"], values["funcion"], values["resultado"]
        lookups = {
            "tool_id": tool and tool.pk,
            # As typed too, since a model can ask for a function by any name.
            "function_name__in": {function, function.lower()} if function else None,
            "outcome__in": FAILED_OUTCOMES if outcome == ALL_FAILURES else [outcome] if outcome else None,
            "created_at__gte": values["desde"],
            "created_at__lt": values["hasta"],
        }
        return self._page(calls, "created_at", lookups)


class ConversationFilter(_ListFilter):
    tipo = forms.ChoiceField(
        label=_("Tipo"),
        required=False,
        choices=[("", _("Todas")), ("reales", _("Reales")), ("pruebas", _("De prueba"))],
        error_messages=_NOT_A_CHOICE,
    )
    fallos = forms.BooleanField(label=_("Solo con fallos"), required=False)

    def page(self, conversations: QuerySet[Conversation]) -> KeysetPage:
        """Each row gets `has_failures`."""
        failed_turn = Turn.objects.filter(conversation=OuterRef("pk"), status=TurnStatus.FAILED)
        failed_call = ToolCall.objects.filter(conversation_id=OuterRef("pk"), outcome__in=FAILED_OUTCOMES)
        lookups = {
            "is_test": {"reales": False, "pruebas": True}.get(self.cleaned_data["tipo"]),
            "may_have_failures": self.cleaned_data["fallos"] or None,
            "has_failures": self.cleaned_data["fallos"] or None,
        }
        marked = conversations.annotate(has_failures=_has_any(failed_turn) | _has_any(failed_call))
        return self._page(marked, "last_message_at", lookups)


def _has_any(rows: QuerySet[Any]) -> IsNull:
    """Not `Exists`, which PostgreSQL may answer by reading every match in the table, for a page of a few rows."""
    return IsNull(Subquery(rows.values("pk")[:1]), False)
