"""Amounts of US dollars, as people read and type them."""

import re
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.formats import number_format
from django.utils.translation import gettext as _

_CENT = Decimal("0.01")
_SMALLEST = Decimal("0.0001")


def exact_text(amount: Decimal | None) -> str:
    return "" if amount is None else f"{amount.normalize():f}".replace(".", ",")


def dollars_text(amount: Decimal) -> str:
    """A first test costs a fraction of a cent, and must not look free."""
    if 0 < abs(amount) < _SMALLEST:
        return f"<\N{NO-BREAK SPACE}{dollars_text(_SMALLEST)}"
    places = 4 if 0 < abs(amount) < _CENT else 2
    return f"US$\N{NO-BREAK SPACE}{number_format(round(amount, places), places, force_grouping=True)}"


def cost_text(known: Decimal, is_partial: bool) -> str:
    if not is_partial:
        return dollars_text(known)
    return _("Más de %(amount)s") % {"amount": dollars_text(known)} if known >= _SMALLEST else _("Desconocido")


class DollarsField(forms.CharField):
    """Takes a comma or a point before the decimals, since both are usual where Spanish is spoken."""

    widget = forms.TextInput({"inputmode": "decimal"})

    def __init__(self, *, places: int, **options: Any) -> None:
        super().__init__(**options)
        self.places = places

    def clean(self, value: Any) -> Decimal | None:
        if not (text := super().clean(value)):
            return None
        found = re.fullmatch(rf"(?:US)?\$?\s*([0-9]{{1,9}}(?:[.,][0-9]{{1,{self.places}}})?)\s*(?:USD)?", text)
        if not found:
            message = _("Escribe un monto como 20 o 7,50, sin separador de miles y con hasta %(places)s decimales.")
            raise ValidationError(message % {"places": self.places}, code="invalid")
        return Decimal(found[1].replace(",", "."))
