"""What several commands share."""

from argparse import ArgumentTypeError
from collections.abc import Callable

from django.conf import settings
from django.core.management import CommandError


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and lowest <= int(text) <= highest):
            raise ArgumentTypeError(f"must be a whole number from {lowest} to {highest}")
        return int(text)

    return parse


def require_redis() -> None:
    if not settings.REDIS_URL:
        raise CommandError("Set REDIS_URL first. Without it, the server process runs the worker and the scheduler.")
