"""Times in a location's zone. They are held in UTC: Python compares two times of one zone by the wall clock alone."""

import re
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from django.utils import timezone

from tools.calls.results import CallRefused
from tools.models import Outcome

_DAY = r"2\d{3}-\d\d-\d\d"
_DAY_AND_MAYBE_TIME = re.compile(rf"({_DAY})([T ].*)?", re.ASCII)
_DAY_AND_TIME = re.compile(rf"{_DAY}[T ]\d\d:\d\d.*", re.ASCII)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def invalid(name: str, reason: str) -> CallRefused:
    return CallRefused(Outcome.INVALID_ARGUMENTS, f"Invalid arguments, so nothing was sent: '{name}' {reason}")


def parse_day(name: str, text: str) -> date:
    match = _DAY_AND_MAYBE_TIME.fullmatch(text)
    try:
        return date.fromisoformat(match[1] if match else "")
    except ValueError:
        raise invalid(name, "must be a date, written as YYYY-MM-DD") from None


def parse_start(name: str, text: str, zone: ZoneInfo) -> datetime:
    """A future time that a model wrote. Whatever could mean two different moments is refused."""
    try:
        written = datetime.fromisoformat(text if _DAY_AND_TIME.fullmatch(text) else "")
    except ValueError:
        raise invalid(name, "must be a date and a time, written as YYYY-MM-DDTHH:MM") from None
    readings = readings_of(written.replace(tzinfo=None), zone)
    if written.tzinfo and written.astimezone(UTC) not in readings:
        # Models add a Z, or today's offset to a day past a clock change, and still mean the local time.
        raise invalid(name, f"has an offset that {zone.key} does not have then. Send the local time with no offset")
    if not readings:
        raise invalid(name, f"does not exist in {zone.key}, because the clocks go forward then")
    if len(readings) > 1 and not written.tzinfo:
        options = " or ".join(local(reading, zone) for reading in readings)
        raise invalid(name, f"happens twice, because the clocks go back. Send {options}")
    start = written.astimezone(UTC) if written.tzinfo else readings[0]
    if start <= timezone.now():
        raise invalid(name, f"is in the past. It is now {local(timezone.now(), zone)}")
    return start


def readings_of(wall_clock: datetime, zone: ZoneInfo) -> list[datetime]:
    """The moments at which the zone's clocks show this time: none, one or two."""
    moments = {wall_clock.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
    return sorted(moment for moment in moments if moment.astimezone(zone).replace(tzinfo=None) == wall_clock)


def read_time(text: str, zone: ZoneInfo) -> datetime:
    """A time from GoHighLevel, which leaves the offset out of some."""
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def is_repeated(moment: datetime, zone: ZoneInfo) -> bool:
    return len(readings_of(moment.astimezone(zone).replace(tzinfo=None), zone)) > 1


def start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time.min, zone).astimezone(UTC)


def local(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).isoformat(timespec="seconds")


def weekday(day: date) -> str:
    return _WEEKDAYS[day.weekday()]
