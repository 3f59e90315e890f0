"""Reading Meta's JSON, in which any part may be missing or of another type."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from workspaces.text import storable

_MAX_ID_CHARS = 255


@dataclass(frozen=True, repr=False)
class Node:
    """A JSON value. What is not there reads as empty."""

    value: Any = None

    @classmethod
    def of(cls, body: bytes) -> "Node":
        try:
            # NaN is not JSON, and could not be stored.
            return cls(json.loads(body, parse_constant=str, parse_float=str))
        except (ValueError, RecursionError):
            return cls()

    def __getitem__(self, key: str) -> "Node":
        return Node(self.value.get(key) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Node"]:
        return map(Node, self.value if isinstance(self.value, list) else [])

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def first(self) -> "Node":
        return next(iter(self), Node())

    @property
    def text(self) -> str:
        return storable(str(self.value)).strip() if type(self.value) in (str, int, float) else ""

    @property
    def number(self) -> int | None:
        return int(self.text) if self.text.isdecimal() and len(self.text) < 19 else None

    @property
    def id(self) -> str:
        """Meta promises no length, so one that does not fit a column is known by its digest."""
        return self.text if len(self.text) <= _MAX_ID_CHARS else hashlib.sha256(self.text.encode()).hexdigest()

    def time(self, *, per_second: int = 1) -> datetime:
        """Now, if it is missing or in the future."""
        now = timezone.now()
        if self.number and self.number / per_second < now.timestamp():
            return datetime.fromtimestamp(self.number / per_second, UTC)
        return now
