"""What every provider hands over when it is connected."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from workspaces.encryption import Secret


@dataclass(frozen=True)
class Grant:
    account_id: str
    access_token: str = field(repr=False)
    refresh_token: str | None = field(default=None, repr=False)
    expires_at: datetime | None = None

    def columns(self) -> dict[str, Any]:
        return {
            "access_token": Secret.seal(self.access_token),
            "refresh_token": Secret.seal(self.refresh_token) if self.refresh_token else None,
            "token_expires_at": self.expires_at,
            "refreshing_until": None,
            "problem": "",
        }


@dataclass(frozen=True)
class Account:
    name: str
    details: dict[str, Any]
