"""Hours and days on a workspace's clock, as UTC instants: arithmetic on local times goes wrong when clocks change."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo


def hour_start(moment: datetime, zone: ZoneInfo) -> datetime:
    minutes = timedelta(minutes=moment.astimezone(zone).minute)
    return moment.astimezone(UTC).replace(second=0, microsecond=0) - minutes


def hour_edges(count: int, now: datetime, zone: ZoneInfo) -> list[datetime]:
    """The `count + 1` edges of the latest hours, the current one included."""
    current = hour_start(now, zone)
    return [current + timedelta(hours=offset) for offset in range(1 - count, 2)]


def day_edges(count: int, now: datetime, zone: ZoneInfo) -> list[datetime]:
    """The `count + 1` edges of the latest days, today included."""
    today = now.astimezone(zone).date()
    days = (today + timedelta(days=offset) for offset in range(1 - count, 2))
    return [datetime.combine(day, time(), zone).astimezone(UTC) for day in days]
