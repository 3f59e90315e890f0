"""Calendar months on a workspace's clock."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _


@dataclass(frozen=True, order=True)
class Month:
    year: int
    number: int

    @classmethod
    def of(cls, moment: datetime, zone: ZoneInfo) -> "Month":
        local = moment.astimezone(zone)
        return cls(local.year, local.month)

    @classmethod
    def current(cls, zone: ZoneInfo) -> "Month":
        return cls.of(timezone.now(), zone)

    @classmethod
    def parse(cls, text: str) -> "Month":
        if not (found := re.fullmatch(r"(2[0-9]{3})-(0[1-9]|1[0-2])", text)):
            raise ValidationError(_("Escribe el año y el mes, como 2027-01."), code="invalid")
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.year}-{self.number:02}"

    def plus(self, months: int) -> "Month":
        years, index = divmod(self.number - 1 + months, 12)
        return Month(self.year + years, index + 1)

    @property
    def first_day(self) -> date:
        return date(self.year, self.number, 1)

    @property
    def days(self) -> list[date]:
        return [self.first_day.replace(day=day + 1) for day in range(monthrange(self.year, self.number)[1])]

    def start(self, zone: ZoneInfo) -> datetime:
        return datetime.combine(self.first_day, time(), zone)
