"""Countries and time zones by their Spanish names, as choices for a form."""

from functools import cache
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

import phonenumbers
from babel import Locale
from babel.dates import get_timezone_location
from django.utils.translation import gettext as _

from workspaces.models import time_zone_names
from workspaces.text import fold

_LOCALE = "es_419"
_LISTED_FIRST = "AR BO BR CL CO CR CU DO EC ES GQ GT HN MX NI PA PE PR PY SV US UY VE"

Choices = list[tuple[str, Any]]


def country_name(code: str) -> str:
    return str(Locale.parse(_LOCALE).territories.get(code, code))


def country_choices() -> Choices:
    countries = [
        (code, code, f"{country_name(code)} (+{phonenumbers.country_code_for_region(code)})")
        for code in phonenumbers.SUPPORTED_REGIONS
    ]
    return [("", _("Ninguno: pedir siempre el código de país")), *_grouped(countries)]


def time_zone_choices(current: str = "UTC") -> Choices:
    """A workspace whose zone is no longer listed, such as `US/Eastern`, may keep it."""
    kept = [] if current == "UTC" or current in _zones() else [(current, current)]
    zones = [(country, name, label) for name, (country, label) in _zones().items()]
    return [*kept, ("UTC", _("Hora universal (UTC)")), *_grouped(zones)]


def time_zone_label(name: str) -> str:
    return _zones()[name][1] if name in _zones() else name


@cache
def _zones() -> dict[str, tuple[str, str]]:
    """Each zone's country and label. `zone.tab` leaves out aliases, and names that are not places."""
    lines = files("tzdata").joinpath("zoneinfo", "zone.tab").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    countries = {row[2]: row[0] for row in rows if row[2] in time_zone_names()}
    zones = {}
    for name, country in countries.items():
        label = country_name(country)
        if list(countries.values()).count(country) > 1:
            label += f": {get_timezone_location(ZoneInfo(name), _LOCALE, return_city=True)}"
        zones[name] = (country, label)
    return zones


def _grouped(options: list[tuple[str, str, str]]) -> Choices:
    """Takes each option's country, value and label. Most users find theirs in the first group."""
    near: Choices = []
    others: Choices = []
    for country, value, label in sorted(options, key=lambda option: fold(option[2])):
        (near if country in _LISTED_FIRST.split() else others).append((value, label))
    return [(_("Países más usados"), near), (_("Otros países"), others)]
